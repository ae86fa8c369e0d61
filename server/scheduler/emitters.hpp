// Runs the particles of the emitters in the tree.
#pragma once

#include <map>
#include <set>

#include "protocol/model/slot_set.hpp"
#include "server/scheduler/stage.hpp"

namespace diorama::server {

/// All that it holds follows from the tree and the time, so there is nothing to store or to undo.
class Emitters {
public:
    explicit Emitters(Stage& stage) : stage_{stage} {}

    /// The node's emitters may have changed, or died with it.
    void suspect(Slot slot);
    void suspect_all();
    /// Reads the suspected nodes. The tree must not be in the middle of a change.
    void refresh();

    [[nodiscard]] bool idle() const { return active_.empty(); }
    [[nodiscard]] std::size_t load() const;
    /// Returns true if any emitter's clock is running.
    bool tick(double time);

    [[nodiscard]] const ParticleSystem* particles(EntityId id) const;

private:
    struct Source {
        Slot slot = root_slot;
        Emitter emitter{};
        /// Made by the first tick that finds room for it within limits::particles.
        std::optional<ParticleSystem> system{};
    };

    void refresh(Slot slot);
    void update(EntityId id, Slot slot, const Emitter& emitter);
    void release(Source& source);
    /// Returns true if it has more to do in later ticks.
    bool advance(Source& source, double time, std::size_t& budget);

    Stage& stage_;
    protocol::SlotSet suspects_;
    std::map<EntityId, Source> sources_;
    std::set<std::pair<Slot, EntityId>> by_node_;
    /// Neither paused nor finished, or still catching up.
    std::set<EntityId> active_;
    /// Where a tick begins. It moves on when the budget runs out, so that each emitter gets its turn.
    EntityId first_{};
    std::size_t reserved_particles_ = 0;
};

}  // namespace diorama::server
