// What takes the renderer's replica of a scene to exactly one revision.
#pragma once

#include <diorama/scene_info.hpp>

#include "server/stream/plan.hpp"

namespace diorama::server {

class Cut {
public:
    /// On the scene's thread. `since` is the revision of the replica's last cut, if it has had one.
    /// The replica holds only the subtree of `top`, and the transforms of its ancestors.
    Cut(protocol::Scene& scene, const ChangeIndex& index, Slot top, std::optional<Revision> since);

    [[nodiscard]] bool is_snapshot() const { return snapshot_; }
    /// Roughly what it keeps in memory, at worst.
    [[nodiscard]] std::size_t weight_bytes() const;
    /// On any thread. It writes what the scene's thread left unwritten, and lets go of the scene.
    protocol::Changes finish() &&;

private:
    Slot top_;
    bool snapshot_;
    protocol::Changes changes_;
    std::optional<PlanWriter> writer_;
    /// Only while there is more to write.
    std::optional<protocol::SceneState> pin_;
};

}  // namespace diorama::server
