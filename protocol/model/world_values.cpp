#include "protocol/model/world_values.hpp"

#include <glm/gtc/matrix_inverse.hpp>

#include "protocol/model/rotation.hpp"
#include "protocol/model/shaped_world.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

bool by_components(const SceneState& state, Slot slot) {
    return state.traits[slot].shaped && state.attributes[slot]->compose == Compose::components;
}

/// The linear part of the world matrix, with its mirrorings taken out.
glm::dmat3 unmirrored(const SceneState& state, Slot slot) {
    return glm::dmat3{glm::dmat4{world_matrix(state, slot)}} * diagonal(signs_of(state.world_flags[slot]));
}

/// What the orientation would be with no scale on the node itself.
glm::dquat unscaled_orientation(const SceneState& state, Slot slot) {
    const Slot parent = state.parents[slot];
    const glm::dquat above = by_components(state, parent)
                                 ? glm::dquat{state.world_parts[parent].orientation}
                                 : nearest_rotation(unmirrored(state, parent), state.poses[parent].orientation);
    const Attributes& attributes = *state.attributes[slot];
    const glm::dmat3 inner = rotation_2d_matrix(attributes) * glm::dmat3{inner_matrix(attributes)};
    const auto turn = glm::determinant(inner) > 0 ? nearest_rotation(inner) : std::nullopt;
    return above * glm::dquat{state.poses[slot].orientation} * turn.value_or(no_rotation);
}

Result<glm::dmat4> checked_inverse(const glm::dmat4& matrix, bool flat, const SceneState& state, Slot slot,
                                   std::string_view what) {
    if (!flat && !is_singular(glm::dmat3{matrix}) && std::isfinite(glm::length(matrix[3]))) {
        return glm::affineInverse(matrix);
    }
    return make_error(Errc::singular_transform, "the {} of node {} has no inverse, as when a scale is zero", what,
                      raw(state.ids[slot]));
}

}  // namespace

Mat4 world_matrix(const SceneState& state, Slot slot) {
    const auto& [x, y, z] = state.worlds[slot].rows;
    return {{x[0], y[0], z[0], 0}, {x[1], y[1], z[1], 0}, {x[2], y[2], z[2], 0}, {x[3], y[3], z[3], 1}};
}

Vec3 world_position(const SceneState& state, Slot slot) {
    if (state.traits[slot].shaped) return parent_frame(state, slot) * glm::dvec4{state.poses[slot].position, 1};
    const auto& rows = state.worlds[slot].rows;
    return {rows[0][3], rows[1][3], rows[2][3]};
}

WorldParts world_parts(const SceneState& state, Slot slot) {
    if (slot == root_slot) return {};
    if (by_components(state, slot)) return state.world_parts[slot];
    const glm::dmat3 linear = unmirrored(state, slot);
    auto rotation = nearest_rotation(linear);
    if (!rotation) rotation = nearest_rotation(linear, unscaled_orientation(state, slot));
    return {Quat{rotation->w < 0 ? -*rotation : *rotation},
            Vec3{column_lengths(linear) * signs_of(state.world_flags[slot])}};
}

glm::dmat4 parent_frame(const SceneState& state, Slot slot) {
    const glm::dmat4 parent{world_matrix(state, state.parents[slot])};
    const auto& before = state.attributes[slot]->pre_matrix;
    return before ? parent * glm::dmat4{*before} : parent;
}

Result<glm::dmat4> inverse_parent_frame(const SceneState& state, Slot slot) {
    const auto& before = state.attributes[slot]->pre_matrix;
    const bool flat = (state.world_flags[state.parents[slot]] & flattened) != 0 ||
                      (before && is_singular(glm::dmat3{glm::dmat4{*before}}));
    return checked_inverse(parent_frame(state, slot), flat, state, slot, "parent frame");
}

Result<glm::dmat4> inverse_world(const SceneState& state, Slot slot) {
    const bool flat = (state.world_flags[slot] & flattened) != 0;
    return checked_inverse(world_matrix(state, slot), flat, state, slot, "world matrix");
}

Result<Vec3> convert_point(const SceneState& state, Vec3 point, Slot from, Slot to) {
    DIORAMA_LET(inverse, inverse_world(state, to));
    const Vec3 converted{inverse * (glm::dmat4{world_matrix(state, from)} * glm::dvec4{point, 1})};
    if (!std::isfinite(glm::length(glm::dvec3{converted}))) return invalid("the point would not be finite");
    return converted;
}

}  // namespace diorama::protocol
