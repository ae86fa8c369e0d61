// The hash of a view, from the scene that the view is a part of.
#pragma once

#include <span>
#include <string>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

/// What view_hash() gives for a replica of those subtrees. With no roots, the view is empty.
std::string scene_hash(const SceneState& state, std::span<const Slot> roots);

}  // namespace diorama::protocol
