#include "protocol/model/rotation.hpp"

#include <cmath>
#include <utility>

namespace diorama::protocol {
namespace {

/// A little above what rounding to float32 leaves behind.
constexpr double noise = 1e-6;

double norm(const glm::dmat3& matrix) { return glm::length(column_lengths(matrix)); }

glm::dmat3 cofactors(const glm::dmat3& matrix) {
    return {glm::cross(matrix[1], matrix[2]), glm::cross(matrix[2], matrix[0]), glm::cross(matrix[0], matrix[1])};
}

bool has_square_corners(const glm::dmat3& unit) {
    return std::abs(glm::dot(unit[0], unit[1])) < noise && std::abs(glm::dot(unit[1], unit[2])) < noise &&
           std::abs(glm::dot(unit[0], unit[2])) < noise;
}

glm::dvec3 any_perpendicular(glm::dvec3 unit) {
    return glm::normalize(glm::cross(std::abs(unit.y) < 0.9 ? glm::dvec3{0, 1, 0} : glm::dvec3{0, 0, -unit.y}, unit));
}

glm::dquat shortest_turn(glm::dvec3 from, glm::dvec3 to) {
    const double w = 1 + glm::dot(from, to);
    return w < noise * noise ? glm::dquat{0, any_perpendicular(from)}
                             : glm::normalize(glm::dquat{w, glm::cross(from, to)});
}

}  // namespace

std::optional<glm::dquat> nearest_rotation(const glm::dmat3& matrix) {
    const double size = norm(matrix);
    if (!std::isfinite(size) || size == 0) return std::nullopt;
    const glm::dvec3 lengths = column_lengths(matrix);
    if (const auto unit = matrix * diagonal(1.0 / lengths); has_square_corners(unit)) {
        return glm::normalize(glm::quat_cast(unit));
    }
    glm::dmat3 estimate = matrix / size;
    if (norm(cofactors(estimate)) < noise / 10) return std::nullopt;
    // A matrix and its cofactors have the same rotation, and their sum is nearer to it. This is Newton's iteration
    // for the polar decomposition, in a form that also fills in a flattened axis.
    for (int round = 0; round < 16; ++round) {
        const glm::dmat3 other = cofactors(estimate);
        const glm::dmat3 next = (estimate / norm(estimate) + other / norm(other)) * (std::sqrt(3.0) / 2);
        if (norm(next - std::exchange(estimate, next)) < 1e-13) break;
    }
    return glm::normalize(glm::quat_cast(estimate));
}

glm::dquat nearest_rotation(const glm::dmat3& matrix, const glm::dquat& hint) {
    if (const auto rotation = nearest_rotation(matrix)) return *rotation;
    if (!std::isfinite(norm(matrix)) || norm(matrix) == 0) return hint;
    // The matrix takes everything onto one line.
    const glm::dvec3 lengths = column_lengths(matrix);
    const int longest = lengths.x >= std::max(lengths.y, lengths.z) ? 0 : (lengths.y >= lengths.z ? 1 : 2);
    const glm::dvec3 line = matrix[longest] / lengths[longest];
    const glm::dvec3 source = glm::normalize(line * matrix);
    return glm::normalize(shortest_turn(hint * source, line) * hint);
}

glm::dmat3 frame_from(glm::dvec3 z, glm::dvec3 y) {
    z = glm::normalize(z);
    glm::dvec3 x = glm::cross(y, z);
    x = glm::length(x) > 1e-9 * glm::length(y) ? glm::normalize(x) : any_perpendicular(z);
    return {x, glm::cross(z, x), z};
}

bool is_singular(const glm::dmat3& matrix) {
    const glm::dvec3 lengths = column_lengths(matrix);
    return !(std::abs(glm::determinant(matrix)) > 1e-14 * lengths.x * lengths.y * lengths.z);
}

}  // namespace diorama::protocol
