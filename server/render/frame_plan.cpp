#include "server/render/frame_plan.hpp"

#include "protocol/support.hpp"

namespace diorama::server::drawing {
namespace {

Result<Viewpoint> viewpoint_for(Scenery& scenery, const Shot& shot) {
    if (shot.pose || !shot.camera.empty()) return placed_viewpoint(scenery.scene(), shot);
    Bounds subject = scenery.bounds().total();
    // Particles would make the camera shake, so they count only where there is nothing else.
    if (subject.empty()) {
        for (const Particle& particle : scenery.particles()) {
            subject.add({particle.position - particle.size, particle.position + particle.size});
        }
    }
    return framing_viewpoint(subject, shot);
}

void plan_shadows(FramePlan& plan, const Scenery& scenery, const std::vector<DrawableKey>& seen) {
    Bounds receivers;
    for (const DrawableKey key : seen) {
        if (scenery[key].look->lit) receivers.add(scenery.bounds()[key]);
    }
    plan.cascades = fit_cascades(plan.lighting.sun->direction, receivers, plan.view);
    for (const Cascade& cascade : plan.cascades) {
        std::vector<DrawableKey> keys;
        plan.bounds_tested += scenery.bounds().query(cascade.caster_frustum(), keys);
        plan.casters.push_back(list_casters(scenery, keys));
    }
}

Status check_work(const FramePlan& plan) {
    std::size_t triangles = plan.seen.triangle_count();
    std::size_t deformations = plan.seen.deformations.size();
    for (const DrawList& casters : plan.casters) {
        triangles += casters.triangle_count();
        deformations = std::max(deformations, casters.deformations.size());
    }
    DIORAMA_TRY(check_limit(triangles, limits::triangles_per_frame, "triangles in a frame and its shadow maps"));
    return check_limit(deformations * sizeof(Vec4), limits::deformation_bytes_per_pass,
                       "bytes of joints and morph weights in view");
}

}  // namespace

bool wants(const Shot& shot, RenderOutput output) {
    if (shot.images.empty()) return output == RenderOutput::color;
    return std::ranges::find(shot.images, output, &ImageKind::output) != shot.images.end();
}

Result<FramePlan> plan_frame(Scenery& scenery, const Shot& shot) {
    DIORAMA_TRY(scenery.refresh());
    DIORAMA_LET(view, viewpoint_for(scenery, shot));
    FramePlan plan{.view = view};
    std::vector<DrawableKey> seen;
    plan.bounds_tested = scenery.bounds().query(view.frustum(), seen);

    const bool in_color = wants(shot, RenderOutput::color);
    plan.seen = list_seen(scenery, seen, in_color ? scenery.particles() : std::vector<Particle>{}, view);
    if (in_color) plan.lighting = choose_lights(scenery.lights(), view);
    if (plan.lighting.sun && shot.shadows) plan_shadows(plan, scenery, seen);

    DIORAMA_TRY(check_work(plan));
    return plan;
}

}  // namespace diorama::server::drawing
