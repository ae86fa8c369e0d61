// Draws replicas of scenes into images. docs/shading.md says what the images hold.
//
//     DIORAMA_LET(renderer, Renderer::open({}, assets));
//     auto replica = renderer->make_replica();
//     DIORAMA_TRY(replica->apply(changes, true, clock));
//     DIORAMA_LET(picture, renderer->render(*replica, Shot{}));
//
// The thread that opens a Renderer must be the one that uses and destroys it and its replicas.
#pragma once

#include <diorama/render.hpp>
#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <memory>
#include <string>
#include <vector>

#include "protocol/changes.hpp"

namespace diorama::server {

class AssetLibrary;

struct RenderDevice {
    std::size_t index = 0;
    /// As the driver spells it, such as "llvmpipe (LLVM 15.0.6, 256 bits)".
    std::string name{};
    bool software = false;
};

/// The devices that can draw, in EGL's order. Fails with `unavailable` and the reason if there is none.
Result<std::vector<RenderDevice>> list_render_devices();

struct RendererOptions {
    /// An index, or part of a name in any case. Empty takes the first hardware device, or else a software one.
    std::string device{};
    bool allow_software = true;
    /// Beyond this, the geometry and textures that were used longest ago are dropped from the device.
    std::size_t cache_bytes = std::size_t{1} << 30U;
};

struct RenderCounters {
    std::uint64_t draw_calls = 0;      ///< Since the renderer opened.
    std::uint64_t uploaded_bytes = 0;  ///< Since the renderer opened.
    std::uint64_t held_bytes = 0;      ///< In the device's buffers and textures now.
    std::uint64_t bounds_tested = 0;   ///< Against a frustum, since the renderer opened.
};

/// The renderer's own copy of one scene. It must be destroyed before its Renderer.
class RenderReplica {
public:
    virtual ~RenderReplica() = default;

    /// A snapshot replaces all that came before. After a failure, the replica must be thrown away.
    virtual Status apply(const protocol::Changes& changes, bool snapshot, const SceneClock& clock) = 0;
};

/// Refuses a shot that no scene could answer: its size, samples, formats, lens, pose or colour settings.
/// Any thread may call it, with or without a Renderer.
Status check_shot(const Shot& shot);

class Renderer {
public:
    /// Fails with `unavailable` and the reason. `assets` must outlive the renderer.
    static Result<std::unique_ptr<Renderer>> open(const RendererOptions& options, AssetLibrary& assets);
    virtual ~Renderer() = default;

    [[nodiscard]] virtual const RenderDevice& device() const = 0;
    [[nodiscard]] virtual RenderCounters counters() const = 0;

    /// An empty scene.
    [[nodiscard]] virtual std::unique_ptr<RenderReplica> make_replica() = 0;

    /// The picture has one image for each of `shot.images`, in that order, or colour alone if there are none.
    /// Each is `raw`, whatever format was asked for.
    virtual Result<Picture> render(RenderReplica& replica, const Shot& shot) = 0;
};

}  // namespace diorama::server
