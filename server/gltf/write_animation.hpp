// A clip, as an animation.
#pragma once

#include "server/gltf/glb_writer.hpp"
#include "server/gltf/written_nodes.hpp"
#include "server/scheduler/scheduler_changes.hpp"

namespace diorama::server::gltf {

/// Only its tracks on `nodes` are written. Offsets become absolute values, from each node's initial state.
void write_animation(GlbWriter& glb, const Clip& clip, const protocol::SceneState& state, const WrittenNodes& nodes);

}  // namespace diorama::server::gltf
