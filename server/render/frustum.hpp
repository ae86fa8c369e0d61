// The part of the world that a projection shows.
#pragma once

#include <array>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>

#include "server/assets/bounds.hpp"

namespace diorama::server::drawing {

class Frustum {
public:
    /// `clip` takes the world to a clip space whose depth runs from 0 to 1.
    explicit Frustum(const glm::dmat4& clip) {
        const glm::dmat4 rows = glm::transpose(clip);
        planes_ = {rows[3] + rows[0], rows[3] - rows[0], rows[3] + rows[1],
                   rows[3] - rows[1], rows[3] - rows[2], rows[2]};
    }

    /// Also takes in all that lies before depth 0.
    void open_front() { planes_.back() = {0, 0, 0, 1}; }

    /// It may say true of a box that lies just outside a corner.
    [[nodiscard]] bool touches(const Bounds& box) const {
        if (box.empty()) return false;
        for (const glm::dvec4& plane : planes_) {
            const double inmost = plane.x * (plane.x > 0 ? box.max.x : box.min.x) +
                                  plane.y * (plane.y > 0 ? box.max.y : box.min.y) +
                                  plane.z * (plane.z > 0 ? box.max.z : box.min.z);
            if (inmost + plane.w < 0) return false;
        }
        return true;
    }

private:
    std::array<glm::dvec4, 6> planes_{};
};

inline Vec3 corner_of(const Bounds& box, unsigned corner) {
    return {(corner & 1U) != 0 ? box.max.x : box.min.x, (corner & 2U) != 0 ? box.max.y : box.min.y,
            (corner & 4U) != 0 ? box.max.z : box.min.z};
}

inline Vec3 center_of(const Bounds& box) { return (box.min + box.max) * 0.5F; }

}  // namespace diorama::server::drawing
