// One ray on its way through a scene, and the nearest triangle that it has met.
#pragma once

#include <cmath>
#include <diorama/render.hpp>
#include <glm/geometric.hpp>

#include "server/assets/bounds.hpp"

namespace diorama::server {

/// It works in doubles, so that only the float32 of the scene's own values limits its precision.
class RayCast {
public:
    /// The ray must be finite, and have a direction.
    explicit RayCast(const Ray& ray) : origin_{ray.origin}, direction_{glm::normalize(glm::dvec3{ray.direction})} {}

    /// False if nothing in the box can be the nearest.
    [[nodiscard]] bool reaches(const Bounds& box) const {
        double enter = 0;
        double leave = distance_ * (1 + tie);
        for (int axis = 0; axis < 3; ++axis) {
            // The box was rounded otherwise than the triangles in it will be.
            const double margin = rounding * (std::abs(double{box.min[axis]}) + std::abs(double{box.max[axis]}));
            const double low = box.min[axis] - margin - origin_[axis];
            const double high = box.max[axis] + margin - origin_[axis];
            const double speed = direction_[axis];
            if (speed == 0 && (low > 0 || high < 0)) return false;
            if (speed == 0) continue;
            enter = std::max(enter, (speed > 0 ? low : high) / speed);
            leave = std::min(leave, (speed > 0 ? high : low) / speed);
        }
        return enter <= leave;
    }

    /// The method is Möller and Trumbore's. `owner` counts in draw order.
    void meet(const glm::dvec3& a, const glm::dvec3& b, const glm::dvec3& c, std::size_t owner) {
        const glm::dvec3 normal = glm::cross(b - a, c - a);
        const double approach = -glm::dot(direction_, normal);
        if (approach == 0) return;
        const glm::dvec3 swept = glm::cross(origin_ - a, direction_);
        const double u = glm::dot(c - a, swept) / approach;
        const double v = -glm::dot(b - a, swept) / approach;
        const double distance = glm::dot(origin_ - a, normal) / approach;
        const bool hits = u >= -seam && v >= -seam && u + v <= 1 + seam && distance >= 0;
        if (!hits) return;

        const bool tied = owner_ && *owner_ != owner && std::abs(distance - distance_) <= tie * distance_;
        if (tied ? owner < *owner_ : distance >= distance_) return;
        distance_ = distance;
        normal_ = glm::normalize(approach > 0 ? normal : -normal);
        owner_ = owner;
    }

    [[nodiscard]] std::optional<std::size_t> owner() const { return owner_; }
    /// Only once there is an owner.
    [[nodiscard]] Hit hit(NodeId node, EntityId entity) const {
        return {node, entity, static_cast<float>(distance_), Vec3{origin_ + distance_ * direction_}, Vec3{normal_}};
    }

private:
    static constexpr double rounding = 1e-5;
    /// Distances that differ by less than this part of themselves are the same.
    static constexpr double tie = 1e-7;
    /// Triangles overlap by this part of themselves, so that no ray slips between two.
    static constexpr double seam = 1e-9;

    glm::dvec3 origin_;
    glm::dvec3 direction_;
    double distance_ = std::numeric_limits<float>::max();
    glm::dvec3 normal_{0};
    std::optional<std::size_t> owner_;
};

}  // namespace diorama::server
