// What a build without EGL has in place of the renderer.
#include "server/render/renderer.hpp"

namespace diorama::server {
namespace {

Error built_without_egl() {
    return {Errc::unavailable, "this build cannot draw: it was made without EGL (the CMake option DIORAMA_EGL)"};
}

}  // namespace

Result<std::vector<RenderDevice>> list_render_devices() { return built_without_egl(); }

Result<std::unique_ptr<Renderer>> Renderer::open(const RendererOptions& /*options*/, AssetLibrary& /*assets*/) {
    return built_without_egl();
}

}  // namespace diorama::server
