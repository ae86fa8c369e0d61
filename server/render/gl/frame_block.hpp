// What every shader knows of the frame. The block `Frame` in common.glsl has the same layout.
#pragma once

#include "server/render/frame_plan.hpp"

namespace diorama::server::drawing {

struct FrameBlock {
    struct Lamp {
        Vec4 position{0};
        Vec4 direction{0};
        Vec4 radiance{0};
        Vec4 cone{0};
    };

    FrameBlock(const FramePlan& plan, const Shot& shot);

    Vec4 eye;
    Vec4 forward;
    float exposure;
    float environment;
    std::int32_t lamp_count;
    std::int32_t cascade_count;
    Vec4 cascade_ends{0};
    Vec4 cascade_texel_sizes{0};
    /// From the eye.
    std::array<Mat4, most_cascades> cascade_clips{};
    Lamp sun{};
    std::array<Lamp, limits::lights_per_frame> lamps{};
};

}  // namespace diorama::server::drawing
