// The inner loop of world propagation.
#pragma once

#include <span>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

/// Computes each node's world values from its parent's, which must be current or come earlier in `slots`.
/// Every instruction set gives the same bits.
void compute_worlds(SceneState& state, std::span<const Slot> slots);
/// The same, and quicker, for rising slots of one page.
void compute_page_worlds(SceneState& state, std::span<const Slot> slots);

}  // namespace diorama::protocol
