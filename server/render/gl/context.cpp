#include "server/render/gl/context.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "protocol/support.hpp"
#include "server/render/gl/api.hpp"

namespace diorama::server::drawing {
namespace {

struct Egl {
    PFNEGLGETPROCADDRESSPROC get_proc_address = nullptr;
    PFNEGLGETERRORPROC get_error = nullptr;
    PFNEGLQUERYSTRINGPROC query_string = nullptr;
    PFNEGLINITIALIZEPROC initialize = nullptr;
    PFNEGLBINDAPIPROC bind_api = nullptr;
    PFNEGLCHOOSECONFIGPROC choose_config = nullptr;
    PFNEGLCREATECONTEXTPROC create_context = nullptr;
    PFNEGLDESTROYCONTEXTPROC destroy_context = nullptr;
    PFNEGLMAKECURRENTPROC make_current = nullptr;
    PFNEGLGETCURRENTCONTEXTPROC get_current_context = nullptr;
    PFNEGLRELEASETHREADPROC release_thread = nullptr;
    PFNEGLGETPLATFORMDISPLAYEXTPROC get_platform_display = nullptr;
    PFNEGLQUERYDEVICESEXTPROC query_devices = nullptr;

    [[nodiscard]] bool has(std::string_view extension) const {
        const char* names = query_string(EGL_NO_DISPLAY, EGL_EXTENSIONS);
        return names != nullptr && std::string_view{names}.find(extension) != std::string_view::npos;
    }
};

Error cannot_draw(std::string_view reason) { return make_error(Errc::unavailable, "cannot draw: {}", reason); }

template <class Function>
bool assign(Function& function, auto address) {
    function = reinterpret_cast<Function>(address);
    return function != nullptr;
}

Result<Egl> load_egl() {
    // It is never closed, and no display is ever terminated: both belong to the whole process, which may embed us.
    void* library = dlopen("libEGL.so.1", RTLD_NOW);
    if (library == nullptr) return cannot_draw(fmt::format("{}; install libegl1 and libegl-mesa0", dlerror()));
    Egl egl;
    const auto find = [&](auto& function, const char* name) { return assign(function, dlsym(library, name)); };
    const bool whole = find(egl.get_proc_address, "eglGetProcAddress") && find(egl.get_error, "eglGetError") &&
                       find(egl.query_string, "eglQueryString") && find(egl.initialize, "eglInitialize") &&
                       find(egl.bind_api, "eglBindAPI") && find(egl.choose_config, "eglChooseConfig") &&
                       find(egl.create_context, "eglCreateContext") && find(egl.destroy_context, "eglDestroyContext") &&
                       find(egl.make_current, "eglMakeCurrent") && find(egl.release_thread, "eglReleaseThread") &&
                       find(egl.get_current_context, "eglGetCurrentContext");
    if (!whole) return cannot_draw("libEGL.so.1 is older than EGL 1.4");
    if (!egl.has("EGL_EXT_platform_base") ||
        !assign(egl.get_platform_display, egl.get_proc_address("eglGetPlatformDisplayEXT"))) {
        return cannot_draw("EGL has no driver; install libegl-mesa0 and libgl1-mesa-dri, or a GPU's driver");
    }
    assign(egl.query_devices, egl.get_proc_address("eglQueryDevicesEXT"));
#define DIORAMA_LOAD(name) \
    if (!assign(gl::name, egl.get_proc_address("gl" #name))) return cannot_draw("the driver lacks gl" #name);
    DIORAMA_GL_FUNCTIONS(DIORAMA_LOAD)
#undef DIORAMA_LOAD
    return egl;
}

const Result<Egl>& loaded_egl() {
    static const Result<Egl> egl = load_egl();
    return egl;
}

std::vector<EGLDisplay> displays(const Egl& egl) {
    std::vector<EGLDisplay> found;
    std::array<EGLDeviceEXT, 64> devices{};
    EGLint count = 0;
    if (egl.query_devices != nullptr && egl.has("EGL_EXT_platform_device")) {
        egl.query_devices(devices.size(), devices.data(), &count);
    }
    found.reserve(count);
    for (EGLint index = 0; index < count; ++index) {
        found.push_back(egl.get_platform_display(EGL_PLATFORM_DEVICE_EXT, devices.at(index), nullptr));
    }
    if (found.empty() && egl.has("EGL_MESA_platform_surfaceless")) {
        found.push_back(egl.get_platform_display(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr));
    }
    return found;
}

/// Threads that a driver starts meanwhile inherit a policy under which they take no processor on waking. Otherwise
/// those that fill pixels displace the one that places vertices, or a tick, and then leave a processor idle.
class PoliteThreads {
public:
    PoliteThreads() : changed_{sched_getscheduler(0) == SCHED_OTHER && set_policy(SCHED_BATCH)} {}
    PoliteThreads(const PoliteThreads&) = delete;
    PoliteThreads& operator=(const PoliteThreads&) = delete;
    ~PoliteThreads() {
        if (changed_) set_policy(SCHED_OTHER);
    }

private:
    static bool set_policy(int policy) {
        const sched_param no_priority{};
        return sched_setscheduler(0, policy, &no_priority) == 0;
    }

    bool changed_;
};

bool mentions(std::string_view text, std::string_view part) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return !std::ranges::search(text, part, {}, lower, lower).empty();
}

bool is_software(std::string_view name) {
    const std::array rasterisers{"llvmpipe", "softpipe", "swiftshader", "software"};
    return std::ranges::any_of(rasterisers, [&](const char* rasteriser) { return mentions(name, rasteriser); });
}

bool is_wanted(const RenderDevice& device, std::string_view wanted) {
    if (wanted.empty()) return true;
    const bool is_index = wanted.find_first_not_of("0123456789") == std::string_view::npos;
    return is_index ? wanted == std::to_string(device.index) : mentions(device.name, wanted);
}

}  // namespace

Result<std::unique_ptr<Context>> Context::open_display(void* display, std::size_t index) {
    const Egl& egl = *loaded_egl();
    const auto failure = [&](std::string_view what) {
        return make_error(Errc::unavailable, "device {} {} (EGL error {:#x})", index, what, egl.get_error());
    };
    if (display == EGL_NO_DISPLAY || egl.initialize(display, nullptr, nullptr) == EGL_FALSE) {
        return failure("does not start");
    }
    // By default only the configurations of windows are offered, and there are none.
    const std::array<EGLint, 5> needs{EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint configs = 0;
    if (egl.bind_api(EGL_OPENGL_API) == EGL_FALSE ||
        egl.choose_config(display, needs.data(), &config, 1, &configs) == EGL_FALSE) {
        return failure("has no OpenGL");
    }
    const std::array<EGLint, 7> version{
        EGL_CONTEXT_MAJOR_VERSION,           4,       EGL_CONTEXT_MINOR_VERSION, 5, EGL_CONTEXT_OPENGL_PROFILE_MASK,
        EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
    EGLContext handle = egl.create_context(display, configs > 0 ? config : nullptr, EGL_NO_CONTEXT, version.data());
    if (handle == EGL_NO_CONTEXT) return failure("has no OpenGL 4.5");
    std::unique_ptr<Context> context{new Context{display, handle}};
    if (egl.make_current(display, EGL_NO_SURFACE, EGL_NO_SURFACE, handle) == EGL_FALSE) {
        return failure("cannot draw without a window");
    }
    const auto* name = reinterpret_cast<const char*>(gl::GetString(GL_RENDERER));
    if (name == nullptr) return failure("does not answer");
    context->device_ = {index, name, is_software(name)};
    return context;
}

Result<std::vector<std::unique_ptr<Context>>> Context::open_all() {
    if (!loaded_egl()) return loaded_egl().error();
    const PoliteThreads polite;
    std::vector<std::unique_ptr<Context>> contexts;
    std::string failures;
    for (std::size_t index = 0; EGLDisplay display : displays(*loaded_egl())) {
        if (auto context = open_display(display, index++)) {
            contexts.push_back(std::move(*context));
        } else {
            failures += "; " + context.error().message;
        }
    }
    if (contexts.empty()) return cannot_draw("EGL has no device that works" + failures);
    return contexts;
}

Result<std::vector<RenderDevice>> Context::list_devices() {
    DIORAMA_LET(contexts, open_all());
    std::vector<RenderDevice> devices;
    devices.reserve(contexts.size());
    for (const auto& context : contexts) devices.push_back(context->device());
    return devices;
}

Result<std::unique_ptr<Context>> Context::open(const RendererOptions& options) {
    DIORAMA_LET(contexts, open_all());
    std::string offer;
    for (const auto& context : contexts) {
        offer += fmt::format("{}{}: {}", offer.empty() ? "" : ", ", context->device().index, context->device().name);
    }
    std::erase_if(contexts, [&](const auto& context) { return !is_wanted(context->device(), options.device); });
    if (contexts.empty()) {
        return cannot_draw(fmt::format("no device fits {}; the devices are {}", quote(options.device), offer));
    }
    auto best = std::move(*std::ranges::min_element(contexts, {}, [](auto& one) { return one->device().software; }));
    if (best->device().software && !options.allow_software) {
        return cannot_draw(fmt::format("software rendering is forbidden; the devices are {}", offer));
    }
    contexts.clear();
    best->make_current();
    return best;
}

// NOLINTNEXTLINE(bugprone-exception-escape): a Context exists only if EGL has loaded
Context::~Context() {
    const Egl& egl = *loaded_egl();
    const bool current = egl.get_current_context() == context_;
    if (current) egl.make_current(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    egl.destroy_context(display_, context_);
    if (current) egl.release_thread();
}

void Context::make_current() const {
    const Egl& egl = *loaded_egl();
    if (egl.get_current_context() == context_) return;
    egl.bind_api(EGL_OPENGL_API);
    egl.make_current(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_);
}

}  // namespace diorama::server::drawing
