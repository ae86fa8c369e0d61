#include "server/render/gl/frame_block.hpp"

#include <glm/ext/matrix_transform.hpp>

#include "server/render/colors.hpp"

namespace diorama::server::drawing {
namespace {

/// Keeps every product in the shaders finite.
constexpr float brightest = 1e15F;
constexpr float shortest_range = 1e-6F;

Vec4 cone_of(const Light& light) {
    if (light.kind != LightKind::spot) return {0, 1, 0, 0};
    const float rim = std::cos(glm::radians(light.outer_cone));
    const float scale = 1 / std::max(std::cos(glm::radians(light.inner_cone)) - rim, 1e-4F);
    return {scale, -rim * scale, 0, 0};
}

FrameBlock::Lamp lamp_of(const PlacedLight& placed, const Vec3& eye) {
    const Light& light = *placed.light;
    const bool has_place = light.kind != LightKind::directional;
    const float per_range = has_place && light.range > 0 ? 1 / std::max(light.range, shortest_range) : 0;
    return {{placed.position - eye, has_place ? 1 : 0},
            {placed.direction, per_range},
            to_linear(light.color) * std::min(light.intensity, brightest),
            cone_of(light)};
}

}  // namespace

FrameBlock::FrameBlock(const FramePlan& plan, const Shot& shot)
    : eye{plan.view.eye, plan.view.orthographic() ? 1 : 0},
      forward{plan.view.forward(), 0},
      exposure{shot.exposure},
      environment{shot.environment},
      lamp_count{static_cast<std::int32_t>(plan.lighting.lamps.size())},
      cascade_count{static_cast<std::int32_t>(plan.cascades.size())} {
    for (int index = 0; index < cascade_count; ++index) {
        const Cascade& cascade = plan.cascades[index];
        cascade_ends[index] = cascade.end;
        cascade_texel_sizes[index] = cascade.texel_size;
        cascade_clips.at(index) = glm::translate(cascade.clip, glm::dvec3{plan.view.eye});
    }
    if (plan.lighting.sun) sun = lamp_of(*plan.lighting.sun, plan.view.eye);
    for (int index = 0; index < lamp_count; ++index)
        lamps.at(index) = lamp_of(plan.lighting.lamps[index], plan.view.eye);
}

}  // namespace diorama::server::drawing
