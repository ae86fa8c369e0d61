#include "server/render/viewpoint.hpp"

#include <glm/ext/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>

#include "protocol/model/world_values.hpp"
#include "protocol/support.hpp"

namespace diorama::server::drawing {
namespace {

constexpr float framing_fov_y = 35;
/// The subject reaches this share of the way to the edge of the image.
constexpr double framing_fill = 0.9;
constexpr glm::dvec3 three_quarters{0.55, 0.42, 1};

Viewpoint through(Camera lens, const Shot& shot) {
    const Vec2 pixels{shot.width, shot.height};
    if (lens.projection == Projection::perspective) {
        lens.projection = Projection::pinhole;
        lens.fx = lens.fy = static_cast<float>(pixels.y / 2 / std::tan(glm::radians(double{lens.fov_y}) / 2));
        lens.cx = pixels.x / 2;
        lens.cy = pixels.y / 2;
    }
    return {.lens = lens, .pixels = pixels};
}

Camera lens_on(const Entities& entities) {
    for (const Entity& entity : entities.items) {
        if (const auto* camera = std::get_if<Camera>(&entity.data)) return *camera;
    }
    return {};
}

Result<Viewpoint> viewpoint_at(const Vec3& eye, const Quat& orientation, const Camera& lens, const Shot& shot) {
    Viewpoint view = through(lens, shot);
    view.eye = eye;
    view.axes = glm::mat3_cast(glm::normalize(glm::dquat{orientation}));
    if (!within_reach(view.eye) || !within_reach(view.forward())) {
        return Error{Errc::singular_transform, "its world transform is too large to look from"}.in_field("camera");
    }
    return view;
}

/// `corners` are from the subject's centre, along the camera's axes. Each returns how far back the eye goes.
double fit_orthographic(Viewpoint& view, const std::array<glm::dvec3, 8>& corners, double radius) {
    double half_height = radius / 100;
    for (const auto& corner : corners) {
        half_height = std::max({half_height, std::abs(corner.y), std::abs(corner.x) * view.pixels.y / view.pixels.x});
    }
    view.lens.height = static_cast<float>(2 * half_height / framing_fill);
    return 2 * radius;
}

double fit_pinhole(const Viewpoint& view, const std::array<glm::dvec3, 8>& corners, double radius) {
    const Vec2 principal{view.lens.cx, view.lens.cy};
    const Vec2 room = glm::max(glm::min(principal, view.pixels - principal), view.pixels / 10.F);
    const glm::dvec2 slope = glm::dvec2{room / Vec2{view.lens.fx, view.lens.fy}} * framing_fill;
    double distance = 1.1 * radius;
    for (const auto& corner : corners) {
        distance = std::max(distance, corner.z + std::max(std::abs(corner.x) / slope.x, std::abs(corner.y) / slope.y));
    }
    return std::min(distance, radius * 1e5);
}

}  // namespace

glm::dmat3 axes_looking_from(const glm::dvec3& back) {
    const glm::dvec3 z = glm::normalize(back);
    const glm::dvec3 up = std::abs(z.y) < 0.999 ? glm::dvec3{0, 1, 0} : glm::dvec3{0, 0, -1};
    const glm::dvec3 x = glm::normalize(glm::cross(up, z));
    return {x, glm::cross(z, x), z};
}

Mat4 Viewpoint::camera_to_world() const {
    Mat4 matrix{glm::mat3{axes}};
    matrix[3] = {eye, 1};
    return matrix;
}

std::array<Vec3, 4> Viewpoint::corners_at(float depth) const {
    const auto at = [&](Vec2 pixel) {
        const Vec2 across = orthographic() ? (pixel - pixels / 2.F) * (lens.height / pixels.y)
                                           : (pixel - Vec2{lens.cx, lens.cy}) / Vec2{lens.fx, lens.fy} * depth;
        return eye + Vec3{axes * glm::dvec3{across.x, -across.y, -depth}};
    };
    return {at({0, 0}), at({pixels.x, 0}), at({0, pixels.y}), at(pixels)};
}

glm::dmat4 Viewpoint::projection() const {
    const double near = lens.near;
    const double far = lens.far;
    glm::dmat4 matrix{0};
    if (orthographic()) {
        matrix[1][1] = 2.0 / lens.height;
        matrix[0][0] = matrix[1][1] * pixels.y / pixels.x;
        matrix[2][2] = -2 / (far - near);
        matrix[3] = {0, 0, -(far + near) / (far - near), 1};
    } else {
        matrix[0][0] = 2.0 * lens.fx / pixels.x;
        matrix[1][1] = 2.0 * lens.fy / pixels.y;
        matrix[2] = {1 - 2.0 * lens.cx / pixels.x, 2.0 * lens.cy / pixels.y - 1, -(far + near) / (far - near), -1};
        matrix[3][2] = -2 * far * near / (far - near);
    }
    return matrix;
}

glm::dmat4 Viewpoint::clip_from_eye() const {
    glm::dmat4 matrix = projection();
    for (int column = 0; column < 4; ++column) matrix[column].y = -matrix[column].y;
    const double scale = (orthographic() ? 1.0 : lens.near) / (double{lens.far} - lens.near);
    matrix[2].z = scale;
    matrix[3].z = scale * lens.far;
    return matrix * glm::dmat4{glm::transpose(axes)};
}

Frustum Viewpoint::frustum() const { return Frustum{glm::translate(clip_from_eye(), -glm::dvec3{eye})}; }

Result<Viewpoint> placed_viewpoint(protocol::Scene& scene, const Shot& shot) {
    if (shot.pose) return viewpoint_at(shot.pose->position, shot.pose->orientation, shot.lens.value_or(Camera{}), shot);
    auto slot = scene.resolve(shot.camera);
    if (!slot) return std::move(slot).error().in_field("camera");
    const auto& state = scene.state();
    return viewpoint_at(protocol::world_matrix(state, *slot)[3], protocol::world_parts(state, *slot).orientation,
                        shot.lens.value_or(lens_on(*state.entities[*slot])), shot);
}

Viewpoint framing_viewpoint(const Bounds& subject, const Shot& shot) {
    const Bounds box = subject.empty() ? Bounds{Vec3{-0.5F}, Vec3{0.5F}} : subject;
    Viewpoint view = through(shot.lens.value_or(Camera{.fov_y = framing_fov_y}), shot);
    // A scene that lies in one XY plane is a drawing, and reads best from the front.
    view.axes = axes_looking_from(box.min.z == box.max.z ? glm::dvec3{0, 0, 1} : three_quarters);

    const glm::dvec3 center{center_of(box)};
    std::array<glm::dvec3, 8> corners{};
    for (unsigned corner = 0; corner < corners.size(); ++corner) {
        corners[corner] = (glm::dvec3{corner_of(box, corner)} - center) * view.axes;
    }
    // The eye is a float, and must come out apart from a subject that is a mere point.
    const double radius = std::max({glm::length(corners[0]), glm::length(center) * 1e-5, 1e-9});
    const double distance =
        view.orthographic() ? fit_orthographic(view, corners, radius) : fit_pinhole(view, corners, radius);
    view.eye = center + view.axes[2] * distance;
    view.lens.near = static_cast<float>((distance - radius) / 16);
    view.lens.far = static_cast<float>((distance + radius) * 4);
    return view;
}

}  // namespace diorama::server::drawing
