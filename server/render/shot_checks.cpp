#include <algorithm>
#include <cmath>
#include <diorama/limits.hpp>
#include <glm/ext/quaternion_geometric.hpp>

#include "protocol/support.hpp"
#include "server/render/drawing_limits.hpp"
#include "server/render/renderer.hpp"
#include "server/render/viewpoint.hpp"

namespace diorama::server {
namespace {

Status demand(bool holds, std::string_view field, std::string_view rule) {
    if (holds) return {};
    return invalid_field(field, rule);
}

bool between(float value, float low, float high) { return value >= low && value <= high; }

Status check_size(const Shot& shot) {
    DIORAMA_TRY(demand(shot.width > 0, "width", "must be above 0"));
    DIORAMA_TRY(demand(shot.height > 0, "height", "must be above 0"));
    DIORAMA_TRY(check_limit(std::max(shot.width, shot.height), limits::frame_side, "pixels on a side of a frame"));
    return check_limit(std::size_t{shot.width} * shot.height, limits::frame_pixels, "pixels in a frame");
}

Status check_images(const std::vector<ImageKind>& images) {
    for (auto kind = images.begin(); kind != images.end(); ++kind) {
        const bool of_numbers = kind->format == ImageFormat::raw || kind->format == ImageFormat::npy;
        DIORAMA_TRY(demand(kind->output <= RenderOutput::normals, "output", "must be color, depth, ids or normals"));
        DIORAMA_TRY(demand(kind->format <= ImageFormat::npy, "format", "must be png, jpeg, npy or raw"));
        DIORAMA_TRY(demand(of_numbers || kind->output == RenderOutput::color, "format",
                           "must be npy or raw for depth, ids and normals"));
        DIORAMA_TRY(demand(std::find(images.begin(), kind, *kind) == kind, "images", "must not hold one kind twice"));
    }
    return {};
}

Status check_lens(const Camera& lens) {
    for (const float value : {lens.fov_y, lens.height, lens.near, lens.far, lens.fx, lens.fy, lens.cx, lens.cy}) {
        DIORAMA_TRY(demand(std::isfinite(value), "lens", "must hold finite numbers"));
    }
    const bool pinhole = lens.projection == Projection::pinhole;
    DIORAMA_TRY(demand(lens.fov_y > 0 && lens.fov_y < 180, "lens.fov_y", "must be above 0 and below 180"));
    DIORAMA_TRY(demand(lens.height > 0, "lens.height", "must be above 0"));
    DIORAMA_TRY(demand(lens.fx > 0 || !pinhole, "lens.fx", "must be above 0"));
    DIORAMA_TRY(demand(lens.fy > 0 || !pinhole, "lens.fy", "must be above 0"));
    DIORAMA_TRY(demand(lens.near > 0 || lens.projection == Projection::orthographic, "lens.near", "must be above 0"));
    return demand(lens.far > lens.near, "lens.far", "must be above near");
}

Status check_pose(const Pose& pose) {
    DIORAMA_TRY(demand(drawing::within_reach(pose.position), "pose.position", "must be within 1e18 of the origin"));
    return demand(std::isnormal(glm::length(pose.orientation)), "pose.orientation", "must be finite and not zero");
}

Status check_color_settings(const Shot& shot) {
    DIORAMA_TRY(demand(shot.samples == 1 || shot.samples == 4, "samples", "must be 1 or 4"));
    for (int channel = 0; channel < 4; ++channel) {
        DIORAMA_TRY(demand(between(shot.background[channel], 0, 1), "background", "must be from 0 to 1"));
    }
    DIORAMA_TRY(demand(between(shot.exposure, 0, limits::light_scale), "exposure", "must be from 0 to 1000000"));
    DIORAMA_TRY(demand(between(shot.environment, 0, limits::light_scale), "environment", "must be from 0 to 1000000"));
    return demand(shot.jpeg_quality >= 1 && shot.jpeg_quality <= 100, "jpeg_quality", "must be from 1 to 100");
}

}  // namespace

Status check_shot(const Shot& shot) {
    DIORAMA_TRY(check_size(shot));
    DIORAMA_TRY(check_images(shot.images));
    DIORAMA_TRY(demand(shot.camera.empty() || !shot.pose, "pose", "cannot be given together with a camera"));
    if (shot.lens) DIORAMA_TRY(check_lens(*shot.lens));
    if (shot.pose) DIORAMA_TRY(check_pose(*shot.pose));
    return check_color_settings(shot);
}

}  // namespace diorama::server
