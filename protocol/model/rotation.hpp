// Rotations from matrices that may scale, shear or flatten.
#pragma once

#include <glm/gtc/quaternion.hpp>
#include <optional>

namespace diorama::protocol {

/// The rotation nearest to a matrix whose determinant is not negative.
/// Nothing if it spans less than a plane, or is not finite.
std::optional<glm::dquat> nearest_rotation(const glm::dmat3& matrix);

/// The same, but where the matrix leaves a choice, the rotation nearest to `hint`.
glm::dquat nearest_rotation(const glm::dmat3& matrix, const glm::dquat& hint);

/// The rotation that takes +Z along `z`, and +Y as near to `y` as it can. `z` must not be zero.
glm::dmat3 frame_from(glm::dvec3 z, glm::dvec3 y);

/// True if the columns are as good as dependent, whatever their lengths.
bool is_singular(const glm::dmat3& matrix);

inline glm::dmat3 diagonal(glm::dvec3 factors) { return {factors.x, 0, 0, 0, factors.y, 0, 0, 0, factors.z}; }

inline glm::dvec3 column_lengths(const glm::dmat3& matrix) {
    return {glm::length(matrix[0]), glm::length(matrix[1]), glm::length(matrix[2])};
}

}  // namespace diorama::protocol
