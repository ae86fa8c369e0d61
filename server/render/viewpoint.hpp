// Where a shot looks from, and how it projects.
#pragma once

#include <diorama/render.hpp>

#include "protocol/model/scene.hpp"
#include "server/render/drawing_limits.hpp"
#include "server/render/frustum.hpp"

namespace diorama::server::drawing {

/// False for NaN too.
inline bool within_reach(const Vec3& point) {
    return glm::all(glm::lessThan(glm::abs(point), Vec3{limits::drawn_reach}));
}

struct Viewpoint {
    Vec3 eye{0};
    /// The camera's right, up and back, in the world.
    glm::dmat3 axes{1};
    /// Orthographic, or else pinhole: a perspective lens has been turned into its intrinsics.
    Camera lens{};
    Vec2 pixels{1};

    [[nodiscard]] bool orthographic() const { return lens.projection == Projection::orthographic; }
    [[nodiscard]] Vec3 forward() const { return -axes[2]; }
    [[nodiscard]] float depth_of(const Vec3& point) const { return glm::dot(point - eye, forward()); }
    [[nodiscard]] Mat4 camera_to_world() const;
    /// The world points that the corners of the image show at a depth.
    [[nodiscard]] std::array<Vec3, 4> corners_at(float depth) const;

    /// In OpenGL's usual convention, for callers.
    [[nodiscard]] glm::dmat4 projection() const;
    /// What frames are drawn with. It starts from the eye, so that a scene far from the origin keeps its precision.
    /// Y points down, so that rows are read back top first. Depth falls from 1 to 0, where floats are densest.
    [[nodiscard]] glm::dmat4 clip_from_eye() const;
    [[nodiscard]] Frustum frustum() const;
};

/// From the shot's pose or camera. The scene's world values must be current.
Result<Viewpoint> placed_viewpoint(protocol::Scene& scene, const Shot& shot);
/// One that shows all of `subject`.
Viewpoint framing_viewpoint(const Bounds& subject, const Shot& shot);

/// Right, up and back, for looking along `-back` with the world's Y as near to up as it can be.
glm::dmat3 axes_looking_from(const glm::dvec3& back);

}  // namespace diorama::server::drawing
