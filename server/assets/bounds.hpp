// A box that grows to hold points.
#pragma once

#include <diorama/types.hpp>
#include <glm/common.hpp>
#include <limits>

namespace diorama::server {

/// Aligned with the axes. A default one is empty.
struct Bounds {
    Vec3 min{std::numeric_limits<float>::infinity()};
    Vec3 max{-std::numeric_limits<float>::infinity()};

    [[nodiscard]] bool empty() const { return !(min.x <= max.x); }

    void add(const Vec3& point) {
        min = glm::min(min, point);
        max = glm::max(max, point);
    }
    void add(const Bounds& other) {
        min = glm::min(min, other.min);
        max = glm::max(max, other.max);
    }

    /// The box around this one's corners, after an affine transform.
    [[nodiscard]] Bounds transformed(const Mat4& matrix) const {
        if (empty()) return {};
        Bounds result{Vec3{matrix[3]}, Vec3{matrix[3]}};
        for (int axis = 0; axis < 3; ++axis) {
            const Vec3 low = Vec3{matrix[axis]} * min[axis];
            const Vec3 high = Vec3{matrix[axis]} * max[axis];
            result.min += glm::min(low, high);
            result.max += glm::max(low, high);
        }
        return result;
    }
};

}  // namespace diorama::server
