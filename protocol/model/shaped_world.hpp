// World values of the nodes that have more than a pose: 2D properties, a node camera, a pre_matrix, or "components".
#pragma once

#include <glm/mat3x3.hpp>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

bool shapes_world(const Attributes& attributes);

/// R2, of rotation_2d.
glm::dmat3 rotation_2d_matrix(const Attributes& attributes);
/// K · V: the skew and the node camera.
glm::dmat4 inner_matrix(const Attributes& attributes);
/// The anchor, in the node's units.
glm::dvec3 anchor_point(const Attributes& attributes);
/// Nothing if the camera has no frame.
std::optional<glm::dmat4> view_matrix(const NodeCamera& camera);

/// The signs of `scale`, and `flattened` if any of it is zero.
inline WorldFlags flags_of(const Vec3& scale) {
    const bool flat = scale.x == 0 || scale.y == 0 || scale.z == 0;
    return (scale.x < 0 ? 1U : 0U) | (scale.y < 0 ? 2U : 0U) | (scale.z < 0 ? 4U : 0U) | (flat ? flattened : 0U);
}

inline WorldFlags combine(WorldFlags parent, WorldFlags own) {
    return ((parent ^ own) & scale_signs) | ((parent | own) & flattened);
}

inline glm::dvec3 signs_of(WorldFlags flags) {
    return {(flags & 1U) != 0 ? -1 : 1, (flags & 2U) != 0 ? -1 : 1, (flags & 4U) != 0 ? -1 : 1};
}

/// The parent's world values must be current.
void update_shaped_world(SceneState& state, Slot slot);

}  // namespace diorama::protocol
