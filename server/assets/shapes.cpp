// The built-in shapes.
#include <array>
#include <cmath>
#include <glm/geometric.hpp>
#include <numbers>

#include "server/assets/loaded.hpp"

namespace diorama::server {
namespace {

/// Multiples of 4 and of 2, so that round shapes touch each side of their cube.
constexpr std::uint32_t segments = 48;
constexpr std::uint32_t sphere_rings = 24;
constexpr int grid_cells = 10;

std::uint32_t add_vertex(Geometry& shape, const Vec3& position, const Vec3& normal, const Vec2& uv) {
    shape.positions.push_back(position);
    shape.normals.push_back(normal);
    shape.uv0.push_back(uv);
    return static_cast<std::uint32_t>(shape.positions.size() - 1);
}

/// One that has no area is left out, as at a pole.
void add_triangle(Geometry& shape, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    const auto& at = shape.positions;
    if (at[a] != at[b] && at[b] != at[c] && at[c] != at[a]) shape.indices.insert(shape.indices.end(), {a, b, c});
}

/// A unit square that shows a whole image upright, as seen from where its normal points.
void add_square(Geometry& shape, const Vec3& centre, const Vec3& normal, const Vec3& up) {
    const Vec3 right = glm::cross(up, normal);
    const auto first = static_cast<std::uint32_t>(shape.positions.size());
    for (const Vec2 uv : {Vec2{0, 0}, Vec2{0, 1}, Vec2{1, 1}, Vec2{1, 0}}) {
        add_vertex(shape, centre + right * (uv.x - 0.5F) + up * (0.5F - uv.y), normal, uv);
    }
    add_triangle(shape, first, first + 1, first + 2);
    add_triangle(shape, first, first + 2, first + 3);
}

/// The sine and cosine of `part` of `whole` of a turn, exact at each quarter.
Vec2 on_circle(std::uint32_t part, std::uint32_t whole) {
    const double angle = 2 * std::numbers::pi * part / whole;
    const Vec2 point{std::sin(angle), std::cos(angle)};
    return 4 * part % whole == 0 ? glm::round(point) : point;
}

/// A point of an outline that is turned around Y. In both vectors, x is away from the axis.
struct OutlinePoint {
    Vec2 position;
    Vec2 normal;
    float v = 0;
};

/// The outline runs from the top down. The image's seam is at the back.
void add_turned(Geometry& shape, const std::vector<OutlinePoint>& outline) {
    for (const OutlinePoint& point : outline) {
        for (std::uint32_t segment = 0; segment <= segments; ++segment) {
            const Vec2 out = -on_circle(segment, segments);
            const auto turned = [&](const Vec2& flat) { return Vec3{flat.x * out.x, flat.y, flat.x * out.y}; };
            const Vec2 uv{static_cast<float>(segment) / segments, point.v};
            const std::uint32_t here = add_vertex(shape, turned(point.position), turned(point.normal), uv);
            if (segment == 0 || &point == &outline.front()) continue;
            const std::uint32_t above = here - (segments + 1);
            add_triangle(shape, above - 1, here - 1, here);
            add_triangle(shape, above - 1, here, above);
        }
    }
}

/// `side` is 1 for the top, and -1 for the bottom.
void add_cap(Geometry& shape, float side) {
    const Vec3 normal{0, side, 0};
    const std::uint32_t centre = add_vertex(shape, normal / 2.0F, normal, Vec2{0.5F});
    for (std::uint32_t segment = 0; segment < segments; ++segment) {
        const Vec2 out = on_circle(segment, segments) / 2.0F;
        add_vertex(shape, {out.x, side / 2, out.y * side}, normal, out + 0.5F);
    }
    for (std::uint32_t segment = 0; segment < segments; ++segment) {
        add_triangle(shape, centre, centre + 1 + segment, centre + 1 + (segment + 1) % segments);
    }
}

Geometry make_box() {
    Geometry box;
    for (const float side : {1.0F, -1.0F}) {
        add_square(box, {side / 2, 0, 0}, {side, 0, 0}, {0, 1, 0});
        add_square(box, {0, side / 2, 0}, {0, side, 0}, {0, 0, -side});
        add_square(box, {0, 0, side / 2}, {0, 0, side}, {0, 1, 0});
    }
    return box;
}

Geometry make_sphere() {
    std::vector<OutlinePoint> outline;
    for (std::uint32_t ring = 0; ring <= sphere_rings; ++ring) {
        const Vec2 normal = on_circle(ring, 2 * sphere_rings);
        outline.push_back({normal / 2.0F, normal, static_cast<float>(ring) / sphere_rings});
    }
    Geometry sphere;
    add_turned(sphere, outline);
    return sphere;
}

Geometry make_plane() {
    Geometry plane;
    add_square(plane, Vec3{0}, {0, 1, 0}, {0, 0, -1});
    return plane;
}

Geometry make_cylinder() {
    Geometry cylinder;
    add_turned(cylinder, {{{0.5F, 0.5F}, {1, 0}, 0}, {{0.5F, -0.5F}, {1, 0}, 1}});
    add_cap(cylinder, 1);
    add_cap(cylinder, -1);
    return cylinder;
}

Geometry make_cone() {
    const Vec2 normal = glm::normalize(Vec2{1, 0.5F});
    Geometry cone;
    add_turned(cone, {{{0, 0.5F}, normal, 0}, {{0.5F, -0.5F}, normal, 1}});
    add_cap(cone, -1);
    return cone;
}

Geometry make_grid() {
    Geometry grid{.topology = Topology::lines};
    for (int line = 0; line <= grid_cells; ++line) {
        const float at = static_cast<float>(line) / grid_cells - 0.5F;
        grid.positions.insert(grid.positions.end(), {{at, 0, -0.5F}, {at, 0, 0.5F}, {-0.5F, 0, at}, {0.5F, 0, at}});
    }
    return grid;
}

Geometry make_axes() {
    Geometry axes{.topology = Topology::lines};
    for (const Vec3 axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
        axes.positions.insert(axes.positions.end(), {Vec3{0}, axis});
        axes.colors.insert(axes.colors.end(), 2, Vec4{axis, 1});
    }
    return axes;
}

std::shared_ptr<const LoadedGeometry> shared_shape(std::string name, Geometry geometry) {
    return std::make_shared<const LoadedGeometry>(prepare_geometry(std::move(name), std::move(geometry)));
}

}  // namespace

const std::shared_ptr<const LoadedGeometry>& built_in(Shape shape) {
    static const std::array shapes{shared_shape("box", make_box()),     shared_shape("sphere", make_sphere()),
                                   shared_shape("plane", make_plane()), shared_shape("cylinder", make_cylinder()),
                                   shared_shape("cone", make_cone()),   shared_shape("grid", make_grid()),
                                   shared_shape("axes", make_axes())};
    // A replica may hold a shape from a later version.
    return shapes[raw(shape) < shapes.size() ? raw(shape) : 0];
}

}  // namespace diorama::server
