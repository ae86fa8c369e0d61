// Knows which world values are stale, and recomputes them.
#pragma once

#include <functional>

#include "protocol/model/scene_state.hpp"
#include "protocol/model/slot_set.hpp"

namespace diorama::protocol {

/// Calls `work` once with each number below `count`, on any threads, and returns when every call has.
using Spread = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

class WorldCache {
public:
    void reserve(std::size_t slots);
    void spread_with(Spread spread) { spread_ = std::move(spread); }

    /// The world values of `slot`, and of all under it, are stale.
    void mark(Slot slot) {
        dirty_.insert(slot);
        if (!path_.empty()) cut_path_at(slot);
    }
    /// `slot` no longer holds a node.
    void forget(Slot slot) {
        dirty_.erase(slot);
        if (!path_.empty()) cut_path_at(slot);
    }

    void update_all(SceneState& state);
    /// Updates one node and its ancestors. Returns how many nodes that took.
    std::size_t update_one(SceneState& state, Slot slot);

private:
    bool update_subtrees(SceneState& state);
    void update_every_node(SceneState& state);
    void update_in_stretches(SceneState& state);
    void update_put_off(SceneState& state);
    [[nodiscard]] bool on_path(Slot slot) const;
    void cut_path_at(Slot slot);

    Spread spread_;
    SlotSet dirty_;
    /// A chain down from the root whose values are current, so that reads along a deep chain do not each climb it.
    std::vector<Slot> path_;
    Column<std::uint32_t> path_positions_;
};

}  // namespace diorama::protocol
