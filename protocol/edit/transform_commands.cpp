#include "protocol/edit/checks.hpp"
#include "protocol/edit/commands.hpp"
#include "protocol/edit/properties.hpp"
#include "protocol/model/rotation.hpp"
#include "protocol/model/shaped_world.hpp"
#include "protocol/model/world_values.hpp"

namespace diorama::protocol {
namespace {

Result<Slot> resolve_movable(Transaction& transaction, const NodeRef& node) {
    return resolve_below_root(transaction, node, "transformed");
}

Status store_position(Transaction& transaction, Slot slot, const glm::dvec3& value) {
    DIORAMA_LET(position, storable(value, "position"));
    transaction.editor.set<field::Position>(slot, position);
    return {};
}

Status store_orientation(Transaction& transaction, Slot slot, const glm::dquat& value) {
    auto orientation = unit_quaternion(value, "orientation");
    if (!orientation) return invalid("the node's orientation would not be finite");
    transaction.editor.set<field::Orientation>(slot, *orientation);
    return {};
}

/// All that a "matrix" node's own transform does before its orientation. A zero scale counts as a tiny one, which
/// has an inverse and nearly the same rotation.
glm::dmat3 inner_axes(const SceneState& state, Slot slot) {
    const Attributes& attributes = *state.attributes[slot];
    const glm::dvec3 scale{state.poses[slot].scale};
    const double tiny = scale == glm::dvec3{0} ? 1 : 1e-6 * glm::length(scale);
    return rotation_2d_matrix(attributes) * diagonal(scale + tiny * glm::dvec3{glm::equal(scale, glm::dvec3{0})}) *
           glm::dmat3{inner_matrix(attributes)};
}

/// The local orientation under which the world orientation reads `wanted`. World values must be current.
glm::dquat orientation_reading(const SceneState& state, Slot slot, const glm::dquat& wanted) {
    if (const Attributes& attributes = *state.attributes[slot]; attributes.compose == Compose::components) {
        const glm::dquat above{world_parts(state, state.parents[slot]).orientation};
        return attributes.inherit_orientation ? glm::conjugate(above) * wanted : wanted;
    }
    // The world orientation is the nearest rotation to F·R·B, which is O just when Oᵀ·F·R·B is symmetric and positive.
    // That holds for the R nearest to Fᵀ·O·B⁻¹, whatever the mirroring or shear.
    const glm::dmat3 inner = inner_axes(state, slot) * diagonal(signs_of(state.world_flags[slot]));
    if (!is_singular(inner)) {
        const glm::dmat3 frame{parent_frame(state, slot)};
        const auto solved = nearest_rotation(glm::transpose(frame) * glm::mat3_cast(wanted) * glm::inverse(inner));
        if (solved) return *solved;
    }
    const glm::dquat present{world_parts(state, slot).orientation};
    return glm::dquat{state.poses[slot].orientation} * glm::conjugate(present) * wanted;
}

Result<glm::dquat> rotation_of(const op::Rotate& command) {
    if (command.by && (command.axis || command.degrees)) return invalid_field("by", "cannot go with axis and degrees");
    if (command.by) {
        DIORAMA_LET(rotation, unit_quaternion(*command.by, "by"));
        return glm::dquat{rotation};
    }
    if (!command.axis && !command.degrees) return invalid_field("by", "is required, or else axis and degrees");
    DIORAMA_LET(axis, required(command.axis, "axis"));
    DIORAMA_LET(degrees, required(command.degrees, "degrees"));
    if (axis == Vec3{0}) return invalid_field("axis", "must not be zero");
    return glm::angleAxis(glm::radians(double{degrees}), glm::normalize(glm::dvec3{axis}));
}

}  // namespace

Status apply(Transaction& transaction, const op::Translate& command) {
    DIORAMA_LET(slot, resolve_movable(transaction, command.node));
    DIORAMA_LET(by, required(command.by, "by"));
    const Pose pose = transaction.state().poses[slot];
    glm::dvec3 offset{by};
    if (command.space == Space::local) offset = glm::dquat{pose.orientation} * offset;
    if (command.space == Space::world) {
        DIORAMA_LET(inverse, inverse_parent_frame(transaction.editor.scene().with_world(slot), slot));
        offset = glm::dmat3{inverse} * offset;
    }
    return store_position(transaction, slot, glm::dvec3{pose.position} + offset);
}

Status apply(Transaction& transaction, const op::Rotate& command) {
    DIORAMA_LET(slot, resolve_movable(transaction, command.node));
    DIORAMA_LET(rotation, rotation_of(command));
    const glm::dquat own{transaction.state().poses[slot].orientation};
    if (command.space == Space::local) return store_orientation(transaction, slot, own * rotation);
    if (command.space == Space::parent) return store_orientation(transaction, slot, rotation * own);
    const SceneState& state = transaction.editor.scene().with_world(slot);
    const glm::dquat present{world_parts(state, slot).orientation};
    return store_orientation(transaction, slot, orientation_reading(state, slot, rotation * present));
}

Status apply(Transaction& transaction, const op::Scale& command) {
    DIORAMA_LET(slot, resolve_movable(transaction, command.node));
    DIORAMA_LET(by, required(command.by, "by"));
    DIORAMA_LET(scale, storable(glm::dvec3{transaction.state().poses[slot].scale} * glm::dvec3{by}, "scale"));
    transaction.editor.set<field::Scale>(slot, scale);
    return {};
}

Status apply(Transaction& transaction, const op::SetWorld& command) {
    DIORAMA_LET(slot, resolve_movable(transaction, command.node));
    if (!command.position && !command.orientation) return invalid_field("position", "is required, or else orientation");
    const SceneState& state = transaction.editor.scene().with_world(slot);
    if (command.orientation) {
        DIORAMA_LET(wanted, unit_quaternion(*command.orientation, "orientation"));
        DIORAMA_TRY(store_orientation(transaction, slot, orientation_reading(state, slot, wanted)));
    }
    if (!command.position) return {};
    DIORAMA_LET(inverse, inverse_parent_frame(state, slot));
    return store_position(transaction, slot, inverse * glm::dvec4{*command.position, 1});
}

Status apply(Transaction& transaction, const op::LookAt& command) {
    DIORAMA_LET(slot, resolve_movable(transaction, command.node));
    DIORAMA_LET(target, required(command.target, "target"));
    if (command.up == Vec3{0}) return invalid_field("up", "must not be zero");
    const SceneState& state = transaction.editor.scene().with_world(slot);
    const glm::dvec3 backward = glm::dvec3{world_position(state, slot)} - glm::dvec3{target};
    if (backward == glm::dvec3{0}) return invalid_field("target", "must differ from the node's own world position");

    if (state.attributes[slot]->compose == Compose::components) {
        const glm::dquat wanted = glm::quat_cast(frame_from(backward, command.up));
        return store_orientation(transaction, slot, orientation_reading(state, slot, wanted));
    }
    // Solved in the parent's space, so that the node's -Z lands on the target under any mirroring or stretch.
    DIORAMA_LET(inverse, inverse_parent_frame(state, slot));
    const glm::dmat3 to_parent{inverse};
    const glm::dmat3 inner = inner_axes(state, slot);
    const glm::dmat3 wanted = frame_from(to_parent * backward, to_parent * glm::dvec3{command.up});
    return store_orientation(transaction, slot,
                             glm::quat_cast(wanted * glm::transpose(frame_from(inner[2], inner[1]))));
}

Status apply(Transaction& transaction, const op::SaveInitial& command) {
    DIORAMA_LET(slot, resolve_movable(transaction, command.node));
    transaction.editor.set<field::Initial>(slot, transaction.state().poses[slot]);
    return {};
}

Status apply(Transaction& transaction, const op::ResetToInitial& command) {
    DIORAMA_LET(slot, resolve_movable(transaction, command.node));
    transaction.editor.set_pose(slot, transaction.state().initial(slot));
    return {};
}

}  // namespace diorama::protocol
