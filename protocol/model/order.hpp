// The orders that nodes are listed and drawn in.
#pragma once

#include <vector>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

/// By z_order, then by arrival.
std::vector<Slot> sorted_children(const SceneState& state, Slot parent);
/// `top` and all under it: parents first, siblings sorted.
std::vector<Slot> listing_order(const SceneState& state, Slot top = root_slot);
/// The visible nodes, the root left out.
std::vector<Slot> draw_order(const SceneState& state);

}  // namespace diorama::protocol
