// Affine matrices as positions, orientations and scales. They may mirror, flatten and shear.
#pragma once

#include <diorama/types.hpp>
#include <optional>

namespace diorama::server::gltf {

glm::dmat4 matrix_of(const Pose& pose);

/// The pose that gives the matrix, to the precision of a float. Nothing if it shears.
std::optional<Pose> exact_pose(const glm::dmat4& matrix);

/// The matrix is `remainder`, times the pose's.
struct PoseAndRemainder {
    Pose pose{};
    std::optional<Mat4> remainder{};
};
PoseAndRemainder decompose(const glm::dmat4& matrix);

/// The matrix is that of `outer`, times the rotation `inner`. This is its singular value decomposition.
struct TwoPoses {
    Pose outer{};
    Quat inner = no_rotation;
};
TwoPoses split_shear(const glm::dmat4& matrix);

bool is_finite(const Pose& pose);

}  // namespace diorama::server::gltf
