#include "server/gltf/decompose.hpp"

#include <algorithm>
#include <array>

#include "protocol/model/rotation.hpp"

namespace diorama::server::gltf {
namespace {

/// Columns that were at right angles are within about this cosine of it, once they are rounded to floats.
constexpr double right_angle_tolerance = 1e-6;
constexpr std::array<std::pair<int, int>, 3> column_pairs{{{0, 1}, {0, 2}, {1, 2}}};

bool at_right_angles(const glm::dvec3& first, const glm::dvec3& second, double tolerance) {
    return std::abs(glm::dot(first, second)) <= tolerance * glm::length(first) * glm::length(second);
}

/// The unit vector at right angles to the unit `axis` that is nearest to `wanted`, or failing that to `fallback`.
glm::dvec3 square_to(const glm::dvec3& axis, const glm::dvec3& wanted, int fallback) {
    const glm::dmat3 axes{1};
    for (const glm::dvec3& candidate : {wanted, axes[fallback]}) {
        const glm::dvec3 rest = candidate - axis * glm::dot(axis, candidate);
        if (glm::length(rest) > 1e-6 * glm::length(candidate)) return glm::normalize(rest);
    }
    return glm::normalize(glm::cross(axis, axes[(fallback + 1) % 3]));
}

/// Exact if the columns are at right angles. The longest lead, because a short one may have no direction.
Pose nearest_pose(const glm::dmat3& linear, const glm::dvec3& position) {
    const glm::dvec3 lengths = protocol::column_lengths(linear);
    std::array order{0, 1, 2};
    std::ranges::stable_sort(order, std::greater{}, [&](int column) { return lengths[column]; });
    const auto [first, second, third] = order;

    glm::dmat3 frame{1};
    if (lengths[first] > 0) frame[first] = linear[first] / lengths[first];
    frame[second] = square_to(frame[first], linear[second], second);
    frame[third] = glm::cross(frame[(third + 1) % 3], frame[(third + 2) % 3]);
    glm::dvec3 scale;
    for (int column = 0; column < 3; ++column) scale[column] = glm::dot(linear[column], frame[column]);

    // A mirror goes on the axis that leaves the least rotation, so that a plain one reads as it was written.
    if (scale[third] < 0) {
        frame[third] = -frame[third];
        scale[third] = -scale[third];
        const int mirrored = std::ranges::min({0, 1, 2}, {}, [&](int column) { return frame[column][column]; });
        frame[mirrored] = -frame[mirrored];
        scale[mirrored] = -scale[mirrored];
    }
    return {position, Quat{glm::normalize(glm::quat_cast(frame))}, scale};
}

/// One step of the one-sided Jacobi method: it turns two columns of both matrices, until those of `linear` are square.
void square_up(glm::dmat3& linear, glm::dmat3& turns, int first, int second) {
    const double difference = glm::dot(linear[second], linear[second]) - glm::dot(linear[first], linear[first]);
    const double cotangent = difference / (2 * glm::dot(linear[first], linear[second]));
    const double tangent = std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::hypot(1.0, cotangent));
    const double cosine = 1 / std::hypot(1.0, tangent);
    for (glm::dmat3* matrix : {&linear, &turns}) {
        const glm::dvec3 old = (*matrix)[first];
        (*matrix)[first] = cosine * (old - tangent * (*matrix)[second]);
        (*matrix)[second] = cosine * (tangent * old + (*matrix)[second]);
    }
}

}  // namespace

glm::dmat4 matrix_of(const Pose& pose) {
    const glm::dmat3 rotation = glm::mat3_cast(glm::normalize(glm::dquat{pose.orientation}));
    glm::dmat4 matrix{rotation * protocol::diagonal(pose.scale)};
    matrix[3] = {glm::dvec3{pose.position}, 1};
    return matrix;
}

std::optional<Pose> exact_pose(const glm::dmat4& matrix) {
    const glm::dmat3 linear{matrix};
    for (const auto& [first, second] : column_pairs) {
        if (!at_right_angles(linear[first], linear[second], right_angle_tolerance)) return std::nullopt;
    }
    return nearest_pose(linear, matrix[3]);
}

PoseAndRemainder decompose(const glm::dmat4& matrix) {
    if (const auto pose = exact_pose(matrix); pose && is_finite(*pose)) return {*pose};
    const Pose pose = nearest_pose(glm::dmat3{matrix}, matrix[3]);
    glm::dmat4 remainder = matrix * glm::inverse(matrix_of(pose));
    for (int column = 0; column < 4; ++column) remainder[column].w = column == 3 ? 1 : 0;
    // A large remainder would magnify the rounding of the pose. One that is not finite fails this too.
    constexpr double largest_remainder = 4;
    const bool precise = glm::length(protocol::column_lengths(glm::dmat3{remainder})) < largest_remainder &&
                         is_finite(Pose{Vec3{remainder[3]}});
    return precise ? PoseAndRemainder{pose, Mat4{remainder}} : PoseAndRemainder{{}, Mat4{matrix}};
}

TwoPoses split_shear(const glm::dmat4& matrix) {
    constexpr int sweeps = 12;  // It converges in about five.
    glm::dmat3 linear{matrix};
    glm::dmat3 turns{1};
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (const auto& [first, second] : column_pairs) {
            if (!at_right_angles(linear[first], linear[second], 1e-14)) square_up(linear, turns, first, second);
        }
    }
    return {nearest_pose(linear, matrix[3]), Quat{glm::normalize(glm::quat_cast(glm::transpose(turns)))}};
}

bool is_finite(const Pose& pose) {
    return std::isfinite(glm::length(glm::dvec3{pose.position}) + glm::length(glm::dquat{pose.orientation}) +
                         glm::length(glm::dvec3{pose.scale}));
}

}  // namespace diorama::server::gltf
