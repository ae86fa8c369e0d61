#include "protocol/model/shaped_world.hpp"

#include <glm/ext/matrix_transform.hpp>

#include "protocol/model/rotation.hpp"
#include "protocol/model/world_values.hpp"

namespace diorama::protocol {
namespace {

const glm::dmat4 identity{1};

void store(SceneState& state, Slot slot, const glm::dmat4& world, WorldFlags flags) {
    auto& rows = state.worlds.edit(slot).rows;
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 4; ++column) rows[row][column] = static_cast<float>(world[column][row]);
    }
    state.world_flags.edit(slot) = flags;
}

void update_components(SceneState& state, Slot slot, const Attributes& attributes) {
    const Pose& pose = state.poses[slot];
    const WorldParts above = world_parts(state, state.parents[slot]);
    const glm::dquat own{pose.orientation};
    const auto orientation = attributes.inherit_orientation ? glm::normalize(glm::dquat{above.orientation} * own) : own;
    const Vec3 scale = attributes.inherit_scale ? above.scale * pose.scale : pose.scale;

    glm::dmat4 world{glm::mat3_cast(orientation) * diagonal(scale)};
    world[3] = parent_frame(state, slot) * glm::dvec4{pose.position, 1};
    state.world_parts.edit(slot) = {Quat{orientation}, scale};
    store(state, slot, world, flags_of(scale));
}

void update_matrix(SceneState& state, Slot slot, const Attributes& attributes) {
    const Pose& pose = state.poses[slot];
    const glm::dvec3 anchor = anchor_point(attributes);
    const glm::dmat3 turn = rotation_2d_matrix(attributes);
    const glm::dmat4 inner = inner_matrix(attributes);

    glm::dmat4 local{glm::mat3_cast(glm::dquat{pose.orientation}) * turn * diagonal(pose.scale)};
    local[3] = {glm::dvec3{pose.position} + (attributes.ignore_anchor ? anchor : glm::dvec3{0}), 1};
    const glm::dmat4 world = parent_frame(state, slot) * local * glm::translate(inner, -anchor);

    WorldFlags flags = combine(state.world_flags[state.parents[slot]], flags_of(pose.scale));
    const glm::dmat3 before = attributes.pre_matrix ? glm::dmat3{glm::dmat4{*attributes.pre_matrix}} : glm::dmat3{1};
    for (const glm::dmat3& factor : {before, turn, glm::dmat3{inner}}) {
        if (is_singular(factor)) {
            flags |= flattened;
        } else if (glm::determinant(factor) < 0) {
            flags ^= 1U;
        }
    }
    store(state, slot, world, flags);
}

}  // namespace

bool shapes_world(const Attributes& attributes) {
    return attributes.compose != Compose::matrix || attributes.rotation_2d != Vec2{0} || attributes.skew != Vec2{0} ||
           anchor_point(attributes) != glm::dvec3{0} || attributes.node_camera || attributes.pre_matrix;
}

glm::dmat3 rotation_2d_matrix(const Attributes& attributes) {
    const glm::dvec2 angle = glm::radians(glm::dvec2{attributes.rotation_2d});
    return {std::cos(angle.y), -std::sin(angle.y), 0, std::sin(angle.x), std::cos(angle.x), 0, 0, 0, 1};
}

glm::dmat4 inner_matrix(const Attributes& attributes) {
    glm::dmat4 skew = identity;
    skew[1][0] = std::tan(glm::radians(double{attributes.skew.x}));
    skew[0][1] = std::tan(glm::radians(double{attributes.skew.y}));
    return attributes.node_camera ? skew * view_matrix(*attributes.node_camera).value_or(identity) : skew;
}

glm::dvec3 anchor_point(const Attributes& attributes) {
    return {glm::dvec2{attributes.anchor} * glm::dvec2{attributes.size}, 0};
}

std::optional<glm::dmat4> view_matrix(const NodeCamera& camera) {
    const glm::dvec3 eye{camera.eye};
    const glm::dvec3 center{camera.center};
    const glm::dvec3 up{camera.up};
    const double spread = glm::length(glm::cross(center - eye, up));
    if (!(spread > 1e-7 * glm::distance(center, eye) * glm::length(up))) return std::nullopt;
    return glm::lookAtRH(eye, center, up);
}

void update_shaped_world(SceneState& state, Slot slot) {
    const Attributes& attributes = *state.attributes[slot];
    if (attributes.compose == Compose::components) {
        update_components(state, slot, attributes);
    } else {
        update_matrix(state, slot, attributes);
    }
}

}  // namespace diorama::protocol
