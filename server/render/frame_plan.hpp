// All that is decided about a frame before the device draws it.
#pragma once

#include "server/render/draw_list.hpp"
#include "server/render/lighting.hpp"

namespace diorama::server::drawing {

struct FramePlan {
    Viewpoint view{};
    DrawList seen{};
    /// These are empty unless the shot wants colour.
    Lighting lighting{};
    std::vector<Cascade> cascades{};
    /// One for each cascade.
    std::vector<DrawList> casters{};
    std::size_t bounds_tested = 0;
};

bool wants(const Shot& shot, RenderOutput output);

/// `shot` must have passed check_shot().
Result<FramePlan> plan_frame(Scenery& scenery, const Shot& shot);

}  // namespace diorama::server::drawing
