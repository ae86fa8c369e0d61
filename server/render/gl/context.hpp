// An OpenGL 4.5 context on an EGL device, with no window system.
#pragma once

#include "server/render/renderer.hpp"

namespace diorama::server::drawing {

class Context {
public:
    /// The context is current on this thread when it returns.
    static Result<std::unique_ptr<Context>> open(const RendererOptions& options);
    static Result<std::vector<RenderDevice>> list_devices();

    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    [[nodiscard]] const RenderDevice& device() const { return device_; }
    /// Cheap if it is current already.
    void make_current() const;

private:
    Context(void* display, void* context) : display_{display}, context_{context} {}

    static Result<std::unique_ptr<Context>> open_display(void* display, std::size_t index);
    /// One for each device that works. Fails if none does.
    static Result<std::vector<std::unique_ptr<Context>>> open_all();

    void* display_;
    void* context_;
    RenderDevice device_;
};

}  // namespace diorama::server::drawing
