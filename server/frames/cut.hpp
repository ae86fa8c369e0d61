// What takes the renderer's replica of a scene to exactly one revision.
#pragma once

#include <diorama/scene_info.hpp>

#include "server/stream/plan.hpp"

namespace diorama::server {

class Cut {
public:
    /// On the scene's thread. `since` is the revision of the replica's last cut, if it has had one.
    Cut(protocol::Scene& scene, const ChangeIndex& index, std::optional<Revision> since);

    [[nodiscard]] bool is_snapshot() const { return snapshot_; }
    /// Roughly what it keeps in memory, at worst.
    [[nodiscard]] std::size_t weight_bytes() const;
    /// On any thread. It writes what the scene's thread left unwritten, and lets go of the scene.
    protocol::Changes finish() &&;

private:
    bool snapshot_;
    protocol::Changes changes_;
    std::optional<PlanWriter> writer_;
    /// Only while there is more to write.
    std::optional<protocol::SceneState> pin_;
};

}  // namespace diorama::server
