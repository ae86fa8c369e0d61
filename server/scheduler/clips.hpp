// The keyframe clips of a scene, and which of them play.
#pragma once

#include "server/scheduler/clip_mixer.hpp"
#include "server/scheduler/ledger.hpp"
#include "server/scheduler/owner_index.hpp"

namespace diorama::server {

class Clips {
public:
    explicit Clips(Stage& stage) : stage_{stage}, mixer_{stage} {}

    void begin();
    void commit();
    void rollback();

    Status add(Transaction& transaction, const op::AddClip& command);
    Status remove(Transaction& transaction, const op::RemoveClip& command);
    Status play(Transaction& transaction, const op::Play& command);
    Status stop(Transaction& transaction, const op::Stop& command);
    Status seek(Transaction& transaction, const op::Seek& command);
    void remove_owned_by(NodeId node);
    void cancel(const std::function<bool(const Mandate&)>& ends);
    [[nodiscard]] std::vector<Shared<Clip>> orphans() const;
    void put_back(const Shared<Clip>& clip);
    [[nodiscard]] std::optional<std::string> other_author_on(NodeId node, std::string_view user) const;
    Status clone(Transaction& transaction, std::span<const std::pair<Slot, Slot>> copies);

    [[nodiscard]] bool idle() const { return playing_.size() == 0; }
    [[nodiscard]] std::size_t load() const;
    void tick(Tick& tick);

    [[nodiscard]] bool has_changes() const;
    ClipChanges take_changes();
    [[nodiscard]] ClipChanges whole() const;
    Status replay(const ClipChanges& changes);
    void finish_replay();
    void replace(const ClipChanges& whole);

private:
    /// It also refuses a clip whose owner someone else has locked.
    Result<ClipId> resolve(Transaction& transaction, const ClipRef& clip, const NodeRef& owner) const;
    [[nodiscard]] const Clip& clip_of(ClipId id) const { return *clips_.values().at(id); }
    Status insert(Transaction& transaction, Clip clip, Slot owner);
    void erase(ClipId id);
    void announce_end(ClipId id, Tick& tick);

    Stage& stage_;
    Ledger<ClipId, Shared<Clip>, OwnerIndex<ClipId>> clips_;
    Ledger<ClipId, Playback> playing_;
    /// Only undo asks, so this is not stored. A clip that was loaded, restored or revived has none.
    Ledger<ClipId, std::string> authors_;
    ClipMixer mixer_;
    bool advanced_ = false;
};

}  // namespace diorama::server
