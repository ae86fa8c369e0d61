#include "server/render/lighting.hpp"

#include <algorithm>
#include <glm/ext/matrix_clip_space.hpp>

namespace diorama::server::drawing {
namespace {

/// Each cascade ends this many times as far away as the one before.
constexpr float cascade_ratio = 5;
/// Room at a map's edge for the filter and the bias.
constexpr float margin_share = 8.F / shadow_map_side;

bool is_directional(const PlacedLight& placed) { return placed.light->kind == LightKind::directional; }

double brightness_at(const Vec3& point, const PlacedLight& placed) {
    if (is_directional(placed)) return std::numeric_limits<double>::infinity();
    const glm::dvec3 offset{placed.position - point};
    return placed.light->intensity / std::max(glm::dot(offset, offset), 1e-12);
}

Bounds overlap(const Bounds& first, const Bounds& second) {
    const Bounds shared{glm::max(first.min, second.min), glm::min(first.max, second.max)};
    return glm::all(glm::lessThanEqual(shared.min, shared.max)) ? shared : Bounds{};
}

/// In the sun's space, the box around the receivers that lie between two depths from the camera.
Bounds lit_between(float start, float end, const Mat4& to_sun, const Bounds& receivers, const Viewpoint& view) {
    Bounds in_world;
    Bounds in_sun;
    for (const float depth : {start, end}) {
        for (const Vec3& corner : view.corners_at(depth)) {
            in_world.add(corner);
            in_sun.add(Vec3{to_sun * Vec4{corner, 1}});
        }
    }
    return overlap(in_sun, overlap(in_world, receivers).transformed(to_sun));
}

}  // namespace

Lighting choose_lights(std::vector<PlacedLight> lights, const Viewpoint& view) {
    const Frustum frustum = view.frustum();
    std::erase_if(lights, [&](const PlacedLight& placed) {
        const float range = std::min(placed.light->range, limits::drawn_reach);
        if (placed.light->intensity <= 0) return true;
        if (is_directional(placed) || range == 0) return false;
        return !frustum.touches({placed.position - range, placed.position + range});
    });
    std::ranges::stable_sort(lights, std::greater{}, [&](const auto& light) { return brightness_at(view.eye, light); });
    lights.resize(std::min(lights.size(), limits::lights_per_frame));
    if (lights.empty() || !is_directional(lights.front())) return {.lamps = std::move(lights)};
    return {lights.front(), {lights.begin() + 1, lights.end()}};
}

Frustum Cascade::caster_frustum() const {
    Frustum frustum{clip};
    frustum.open_front();
    return frustum;
}

std::vector<Cascade> fit_cascades(const Vec3& sun_direction, const Bounds& receivers, const Viewpoint& view) {
    if (receivers.empty()) return {};
    float start = view.lens.far;
    float farthest = view.lens.near;
    for (unsigned corner = 0; corner < 8; ++corner) {
        // A little more on each side, so that a wall that faces the camera has a range.
        const float depth = view.depth_of(corner_of(receivers, corner));
        start = std::min(start, std::max(depth - std::abs(depth) * margin_share, view.lens.near));
        farthest = std::max(farthest, std::min(depth + std::abs(depth) * margin_share, view.lens.far));
    }

    const glm::dmat4 to_sun{glm::transpose(axes_looking_from(-sun_direction))};
    std::vector<Cascade> cascades;
    for (std::size_t beyond = view.orthographic() ? 1 : most_cascades; beyond-- > 0;) {
        const float end = farthest / std::pow(cascade_ratio, static_cast<float>(beyond));
        if (end < start) continue;
        Bounds box = lit_between(std::exchange(start, end), end, Mat4{to_sun}, receivers, view);
        if (box.empty() || !within_reach(box.min) || !within_reach(box.max)) continue;
        const float margin = glm::distance(box.min, box.max) * margin_share;
        if (!std::isnormal(margin)) continue;
        const glm::dvec3 low = glm::dvec3{box.min} - double{margin};
        const glm::dvec3 high = glm::dvec3{box.max} + double{margin};
        cascades.push_back({glm::orthoRH_ZO(low.x, high.x, low.y, high.y, -high.z, -low.z) * to_sun, end,
                            static_cast<float>(std::max(high.x - low.x, high.y - low.y) / shadow_map_side)});
    }
    return cascades;
}

}  // namespace diorama::server::drawing
