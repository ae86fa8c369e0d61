// A daemon with a scene whose every pixel can be worked out by hand.
#pragma once

#include <catch2/catch.hpp>
#include <diorama/client_frames.hpp>

#include "tests/support/daemon.hpp"

namespace diorama::testing {

/// Unlit, so that it comes back as it is.
inline constexpr Rgba8 crate_color{255, 51, 102, 255};
inline constexpr Rgba8 blue{0, 0, 255, 255};

/// "eye" is orthographic, 10 from the origin on +Z. In a frame of 64 by 32, a unit is 4 pixels. "crate" is a cube of
/// side 2 at (-4, 2, 0), so it covers the pixels from (12, 4) to (19, 11), at a depth of 9.
struct Studio {
    explicit Studio(Arguments flags = {}, Environment environment = {})
        : daemon{std::move(flags), std::move(environment)} {
        furnish("lab");
    }

    void furnish(std::string_view scene, std::string_view settings = R"({"clock": "manual"})") const {
        daemon.create_scene(scene, settings);
        daemon.apply(scene, R"([
            {"op": "create", "name": "eye", "position": [0, 0, 10]},
            {"op": "attach", "node": "eye", "entity": {"type": "camera", "projection": "orthographic", "height": 8}},
            {"op": "create", "name": "crate", "position": [-4, 2, 0]},
            {"op": "attach", "node": "crate", "entity": {"type": "mesh", "shape": "box", "size": [2, 2, 2],
                "material": {"color": [1, 0.2, 0.4, 1], "unlit": true}}}])");
    }

    [[nodiscard]] Client connect(std::string scene = "lab") const {
        return Client::connect({.server = daemon.url(), .scene = std::move(scene), .timeout = patience}).value();
    }

    [[nodiscard]] HttpAnswer frame(const std::string& query, const std::string& scene = "lab") const {
        return daemon.get("/v1/scenes/" + scene + "/frame?camera=eye&width=64&height=32&background=0,0,1&" + query);
    }

    void move_crate(int z) const {
        daemon.apply("lab", R"([{"op": "set", "node": "crate", "position": [-4, 2, )" + std::to_string(z) + "]}]");
    }

    [[nodiscard]] double frames_drawn() const { return daemon.metric("diorama_frames_rendered_total"); }

    Daemon daemon;
};

inline bool on_crate(std::uint32_t x, std::uint32_t y) { return x >= 12 && x < 20 && y >= 4 && y < 12; }

inline Shot depth_shot() {
    return {.camera = "eye", .width = 64, .height = 32, .images = {{RenderOutput::depth, ImageFormat::raw}}};
}

inline Batch put_crate_at(float z) { return {op::Set{"crate", {.position = Vec3{-4, 2, z}}}}; }

inline Approx near_to(double value) { return Approx(value).margin(1e-3); }
inline float crate_depth(const Picture& picture) { return depths(picture).value().at(15, 7); }

}  // namespace diorama::testing
