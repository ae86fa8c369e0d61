// Reads world values. The node's own and its ancestors' must be current: see Scene::with_world() and Scene::pin().
#pragma once

#include <diorama/result.hpp>
#include <glm/ext/quaternion_double.hpp>
#include <glm/mat3x3.hpp>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

Mat4 world_matrix(const SceneState& state, Slot slot);
Vec3 world_position(const SceneState& state, Slot slot);
WorldParts world_parts(const SceneState& state, Slot slot);

/// The frame that a node's position is in: its parent's matrix, times its own pre_matrix.
glm::dmat4 parent_frame(const SceneState& state, Slot slot);
/// These fail with `singular_transform`.
Result<glm::dmat4> inverse_parent_frame(const SceneState& state, Slot slot);
Result<glm::dmat4> inverse_world(const SceneState& state, Slot slot);

/// Takes a point from one node's space to another's.
Result<Vec3> convert_point(const SceneState& state, Vec3 point, Slot from, Slot to);

}  // namespace diorama::protocol
