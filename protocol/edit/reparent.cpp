#include "protocol/edit/checks.hpp"
#include "protocol/edit/commands.hpp"
#include "protocol/edit/properties.hpp"
#include "protocol/model/rotation.hpp"
#include "protocol/model/shaped_world.hpp"
#include "protocol/model/world_values.hpp"

namespace diorama::protocol {
namespace {

struct ExactPose {
    glm::dvec3 position;
    glm::dquat orientation;
    glm::dvec3 scale;
};

Status store_pose(Transaction& transaction, Slot slot, const ExactPose& pose) {
    DIORAMA_LET(position, storable(pose.position, "position"));
    DIORAMA_LET(orientation, unit_quaternion(pose.orientation, "orientation"));
    DIORAMA_LET(scale, storable(pose.scale, "scale"));
    transaction.editor.set_pose(slot, {position, orientation, scale});
    return {};
}

bool is_rotation(const glm::dmat3& matrix) {
    // World matrices are float32, so a true rotation arrives with about this much error.
    constexpr double tolerance = 1e-5;
    const glm::dvec3 errors = column_lengths(glm::transpose(matrix) * matrix - glm::dmat3{1});
    return glm::length(errors) < tolerance && glm::determinant(matrix) > 0;
}

/// All that a "matrix" node's own transform does after its scale.
glm::dmat4 scale_frame(const Pose& pose, const Attributes& attributes) {
    glm::dmat4 frame{glm::mat3_cast(glm::dquat{pose.orientation}) * rotation_2d_matrix(attributes)};
    frame[3] = {glm::dvec3{pose.position} + (attributes.ignore_anchor ? anchor_point(attributes) : glm::dvec3{0}), 1};
    return frame;
}

/// The pose that does what `remainder` followed by the node's present pose does, if there is one.
std::optional<ExactPose> absorb(const glm::dmat4& remainder, const Pose& pose, const Attributes& attributes,
                                glm::dvec3 preferred_signs) {
    const glm::dmat3 turn = rotation_2d_matrix(attributes);
    const glm::dmat3 axes = glm::dmat3{remainder} * glm::mat3_cast(glm::dquat{pose.orientation}) * turn;
    if (is_singular(axes)) return std::nullopt;

    glm::dvec3 factors = column_lengths(axes) * preferred_signs;
    if (glm::determinant(glm::dmat3{remainder}) * factors.x * factors.y * factors.z < 0) factors.x = -factors.x;
    const glm::dmat3 rotation = axes * diagonal(1.0 / factors) * glm::inverse(turn);
    if (!is_rotation(rotation)) return std::nullopt;

    const glm::dvec3 shift = attributes.ignore_anchor ? anchor_point(attributes) : glm::dvec3{0};
    return ExactPose{glm::dvec3{remainder * glm::dvec4{glm::dvec3{pose.position} + shift, 1}} - shift,
                     glm::quat_cast(rotation), glm::dvec3{pose.scale} * factors};
}

Status keep_matrix(Transaction& transaction, Slot slot, Slot parent, const glm::dmat4& to_parent) {
    const SceneState& state = transaction.state();
    glm::dmat4 remainder = to_parent * parent_frame(state, slot);
    Attributes attributes = *state.attributes[slot];
    // With these on its scale, the node's world scale reads as it did, which "components" children depend on.
    auto signs = signs_of(state.world_flags[state.parents[slot]] ^ state.world_flags[parent]);
    if (attributes.pre_matrix && glm::determinant(*attributes.pre_matrix) < 0) signs.x = -signs.x;
    const auto pose = absorb(remainder, state.poses[slot], attributes, signs);
    if (pose) {
        DIORAMA_TRY(store_pose(transaction, slot, *pose));
        attributes.pre_matrix.reset();
    } else {
        if (const glm::dmat4 frame = scale_frame(state.poses[slot], attributes);
            signs != glm::dvec3{1} && !is_singular(glm::dmat3{frame})) {
            remainder *= frame * glm::dmat4{diagonal(signs)} * glm::inverse(frame);
            transaction.editor.set<field::Scale>(slot, state.poses[slot].scale * Vec3{signs});
        }
        for (int column = 0; column < 4; ++column) {
            DIORAMA_TRY(storable(remainder[column], "pre_matrix"));
            remainder[column].w = column == 3 ? 1 : 0;
        }
        attributes.pre_matrix = Mat4{remainder};
    }
    transaction.editor.set_attributes(slot, attributes);
    return {};
}

Status keep_components(Transaction& transaction, Slot slot, Slot parent, const glm::dmat4& to_parent) {
    const SceneState& state = transaction.state();
    const Attributes& attributes = *state.attributes[slot];
    const auto own = world_parts(state, slot);
    const auto above = world_parts(state, parent);
    ExactPose pose{to_parent * glm::dvec4{world_position(state, slot), 1}, own.orientation, own.scale};
    if (attributes.inherit_orientation)
        pose.orientation = glm::conjugate(glm::dquat{above.orientation}) * pose.orientation;
    if (attributes.inherit_scale) pose.scale /= glm::dvec3{above.scale};
    return store_pose(transaction, slot, pose);
}

/// Changes the local values to those that give the same world matrix under `parent`.
Status keep_world(Transaction& transaction, Slot slot, Slot parent) {
    transaction.editor.scene().with_world(slot);
    const SceneState& state = transaction.editor.scene().with_world(parent);
    DIORAMA_LET(to_parent, inverse_world(state, parent));
    return state.attributes[slot]->compose == Compose::matrix ? keep_matrix(transaction, slot, parent, to_parent)
                                                              : keep_components(transaction, slot, parent, to_parent);
}

}  // namespace

Status apply(Transaction& transaction, const op::Reparent& command) {
    const SceneState& state = transaction.state();
    DIORAMA_LET(slot, resolve_below_root(transaction, command.node, "reparented"));
    DIORAMA_TRY(transaction.check_below_top(slot, "reparented"));
    DIORAMA_LET(parent, transaction.resolve(command.parent, "parent"));
    if (transaction.editor.scene().contains(slot, parent)) {
        return make_error(Errc::cycle, "node {} ({}) cannot go under itself or its own descendant",
                          raw(state.ids[slot]), quote(state.names[slot]))
            .in_field("parent");
    }
    if (command.keep_world && parent != state.parents[slot]) DIORAMA_TRY(keep_world(transaction, slot, parent));
    transaction.editor.move(slot, parent);
    return {};
}

}  // namespace diorama::protocol
