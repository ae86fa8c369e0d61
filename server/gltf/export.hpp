// Turns a scene, or a subtree of it, into a .glb. It may wait for the disk, and may run on any thread.
#pragma once

#include "protocol/model/scene_state.hpp"
#include "server/assets/library.hpp"
#include "server/scheduler/scheduler_changes.hpp"

namespace diorama::server::gltf {

struct WrittenModel {
    Bytes glb{};
    std::vector<std::string> warnings{};
};

/// `state` is from Scene::pin(), and `motion` from Scheduler::whole() at the same revision.
Result<WrittenModel> write_model(AssetLibrary& library, const protocol::SceneState& state,
                                 const SchedulerChanges& motion, protocol::Slot top = protocol::root_slot,
                                 std::size_t bytes_max = limits::asset_bytes);

}  // namespace diorama::server::gltf
