// What differs between two states of a scene.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "protocol/model/scene_state.hpp"

namespace diorama::server {

/// Each list is in the order that nodes are listed in. A node does not change just because its ancestor moved.
struct SceneDiff {
    /// Slots of the later state.
    std::vector<protocol::Slot> created;
    /// Slots of the earlier state.
    std::vector<protocol::Slot> destroyed;
    /// A slot of each.
    std::vector<std::pair<protocol::Slot, protocol::Slot>> changed;

    [[nodiscard]] bool empty() const { return created.empty() && destroyed.empty() && changed.empty(); }
};

SceneDiff diff(const protocol::SceneState& from, const protocol::SceneState& to);

/// The object that GET diff answers with. World values must be current.
std::string diff_json(const protocol::SceneState& from, Revision from_revision, const protocol::SceneState& to,
                      Revision to_revision);

}  // namespace diorama::server
