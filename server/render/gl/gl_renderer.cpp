// Runs the passes of a frame: the shadow maps and colour, then depth, ids and normals.
#include "protocol/support.hpp"
#include "server/render/gl/context.hpp"
#include "server/render/gl/frame_block.hpp"
#include "server/render/gl/painter.hpp"
#include "server/render/gl/targets.hpp"

namespace diorama::server::drawing {
namespace {

constexpr GLuint frame_binding = 0;

/// Each scene has its own, so that drawing another in between uploads nothing again.
struct SceneBuffers {
    MirroredBuffer frame;
    ListBuffers seen;
    std::array<ListBuffers, most_cascades> casters;
};

class GlReplica final : public RenderReplica {
public:
    GlReplica(const Context& context, AssetLibrary& assets) : scenery{assets}, context_{context} {}
    // NOLINTNEXTLINE(bugprone-exception-escape): a Context exists only if EGL has loaded
    ~GlReplica() override { context_.make_current(); }

    Status apply(const protocol::Changes& changes, bool snapshot, const SceneClock& clock) override {
        return scenery.apply(changes, snapshot, clock);
    }

    Scenery scenery;
    SceneBuffers buffers;

private:
    const Context& context_;
};

Picture picture_from(const Viewpoint& view, const Shot& shot) {
    Picture picture{shot.width, shot.height, view.camera_to_world(), Mat4{view.projection()}};
    if (!view.orthographic()) {
        picture.focal_length = {view.lens.fx, view.lens.fy};
        picture.principal_point = {view.lens.cx, view.lens.cy};
    }
    for (const ImageKind& kind : shot.images) picture.images.push_back({{kind.output, ImageFormat::raw}});
    if (shot.images.empty()) picture.images.push_back({{RenderOutput::color, ImageFormat::raw}});
    return picture;
}

/// One output may be wanted in several formats.
void fill_images(Picture& picture, RenderOutput output, Bytes pixels) {
    const Bytes* first = nullptr;
    for (Image& image : picture.images) {
        if (image.kind.output != output) continue;
        if (first != nullptr) {
            image.data = *first;
        } else {
            image.data.swap(pixels);
            first = &image.data;
        }
    }
}

Status device_status() {
    const GLenum error = gl::GetError();
    if (error == GL_NO_ERROR) return {};
    // A driver may hold one flag for each kind of error.
    for (int flag = 0; flag < 8; ++flag) gl::GetError();
    if (error == GL_OUT_OF_MEMORY) return Error{Errc::unavailable, "the device ran out of memory for this frame"};
    return make_error(Errc::unavailable, "the device failed to draw this frame (OpenGL error {:#x})", error);
}

class GlRenderer final : public Renderer {
public:
    GlRenderer(std::unique_ptr<Context> context, AssetLibrary& assets, std::size_t cache_bytes)
        : context_{std::move(context)}, assets_{assets}, resources_{assets, counters_, cache_bytes} {}
    // NOLINTNEXTLINE(bugprone-exception-escape): a Context exists only if EGL has loaded
    ~GlRenderer() override { context_->make_current(); }

    [[nodiscard]] const RenderDevice& device() const override { return context_->device(); }
    [[nodiscard]] RenderCounters counters() const override { return counters_; }

    std::unique_ptr<RenderReplica> make_replica() override { return std::make_unique<GlReplica>(*context_, assets_); }

    Result<Picture> render(RenderReplica& replica, const Shot& shot) override {
        DIORAMA_TRY(check_shot(shot));
        auto& scene = dynamic_cast<GlReplica&>(replica);
        DIORAMA_LET(plan, plan_frame(scene.scenery, shot));
        counters_.bounds_tested += plan.bounds_tested;

        context_->make_current();
        Picture picture = picture_from(plan.view, shot);
        const std::uint64_t earlier_calls = counters_.draw_calls;
        const Status drawn = draw(plan, shot, scene.buffers, picture);
        if (auto status = device_status(); !status) {
            // Any of these may be what the device failed to make.
            scene.buffers = {};
            resources_.clear();
            targets_ = {};
            return std::move(status).error();
        }
        if (!drawn) return drawn.error();
        picture.draw_calls = static_cast<std::uint32_t>(counters_.draw_calls - earlier_calls);
        return picture;
    }

private:
    struct Targets {
        ShadowTarget shadow;
        ColorTarget color;
        DataTarget data;
    };

    Status draw(const FramePlan& plan, const Shot& shot, SceneBuffers& buffers, Picture& picture) {
        const FrameBlock block{plan, shot};
        buffers.frame.assign(counters_, std::as_bytes(std::span{&block, 1}));
        gl::BindBufferBase(GL_UNIFORM_BUFFER, frame_binding, buffers.frame.name());
        buffers.seen.assign(counters_, plan.seen);
        if (wants(shot, RenderOutput::color)) {
            DIORAMA_TRY(draw_shadows(plan, block, buffers));
            DIORAMA_TRY(draw_color(plan, shot, buffers.seen, picture));
        }
        return draw_data(plan, shot, buffers.seen, picture);
    }

    Status draw_shadows(const FramePlan& plan, const FrameBlock& block, SceneBuffers& buffers) {
        for (std::size_t cascade = 0; cascade < plan.cascades.size(); ++cascade) {
            ListBuffers& casters = buffers.casters.at(cascade);
            casters.assign(counters_, plan.casters[cascade]);
            DIORAMA_TRY(targets_.shadow.begin(counters_, cascade, plan.cascades.size()));
            const Pass pass{Features{}.set(Feature::shadow_pass), block.cascade_clips.at(cascade)};
            DIORAMA_TRY(painter_.paint(plan.casters[cascade], casters, pass));
        }
        targets_.shadow.finish();
        return {};
    }

    Status draw_color(const FramePlan& plan, const Shot& shot, const ListBuffers& seen, Picture& picture) {
        const Pass pass{Features{}
                            .set(Feature::environment, shot.environment > 0)
                            .set(Feature::sun, plan.lighting.sun.has_value())
                            .set(Feature::shadow, !plan.cascades.empty())
                            .set(Feature::lamps, !plan.lighting.lamps.empty())
                            .set(Feature::tone_mapping, shot.tone_mapping),
                        plan.view.clip_from_eye()};
        DIORAMA_TRY(targets_.color.begin(counters_, shot));
        DIORAMA_TRY(painter_.paint(plan.seen, seen, pass));
        DIORAMA_LET(pixels, targets_.color.read(counters_));
        fill_images(picture, RenderOutput::color, std::move(pixels));
        return {};
    }

    Status draw_data(const FramePlan& plan, const Shot& shot, const ListBuffers& seen, Picture& picture) {
        std::vector outputs{RenderOutput::depth, RenderOutput::ids, RenderOutput::normals};
        std::erase_if(outputs, [&](RenderOutput output) { return !wants(shot, output); });
        if (outputs.empty()) return {};
        DIORAMA_TRY(targets_.data.begin(counters_, shot));
        DIORAMA_TRY(painter_.paint(plan.seen, seen, {Features{}.set(Feature::data_pass), plan.view.clip_from_eye()}));
        for (const RenderOutput output : outputs) fill_images(picture, output, targets_.data.read(output));
        return {};
    }

    std::unique_ptr<Context> context_;
    AssetLibrary& assets_;
    RenderCounters counters_;
    Resources resources_;
    Painter painter_{resources_, counters_, context_->device().software};
    Targets targets_;
};

}  // namespace
}  // namespace diorama::server::drawing

namespace diorama::server {

Result<std::vector<RenderDevice>> list_render_devices() { return drawing::Context::list_devices(); }

Result<std::unique_ptr<Renderer>> Renderer::open(const RendererOptions& options, AssetLibrary& assets) {
    DIORAMA_LET(context, drawing::Context::open(options));
    std::unique_ptr<Renderer> renderer =
        std::make_unique<drawing::GlRenderer>(std::move(context), assets, options.cache_bytes);
    DIORAMA_TRY(drawing::device_status());
    return renderer;
}

}  // namespace diorama::server
