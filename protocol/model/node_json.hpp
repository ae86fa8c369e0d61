// Nodes as JSON. World values must be current.
#pragma once

#include <string>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

void append_node_json(std::string& out, const SceneState& state, Slot slot);
/// The object that GET nodes answers with.
std::string nodes_json(const SceneState& state, Revision revision);

}  // namespace diorama::protocol
