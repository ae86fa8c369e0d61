// The scene that both renderers draw: a wall of spinning cubes that fills the view.
#pragma once

#include <diorama/types.hpp>
#include <memory>
#include <vector>

namespace diorama::bench {

inline constexpr std::uint32_t frame_width = 1280;
inline constexpr std::uint32_t frame_height = 720;
inline constexpr std::size_t cube_count = 10'000;
inline constexpr float cube_side = 0.7F;
/// The camera is on the Z axis, and looks at the origin, as the one directional light does.
inline constexpr float eye_distance = 72;
inline constexpr float fov_y = 60;

/// RGBA8, with the top row first.
using Rgba = std::vector<std::uint8_t>;

std::vector<Pose> cube_poses(int frame);

class CubeRenderer {
public:
    virtual ~CubeRenderer() = default;
    /// Moves every cube, and draws them on blue, with one sample and one light.
    virtual Rgba draw(const std::vector<Pose>& poses) = 0;
};

/// It needs an X display.
std::unique_ptr<CubeRenderer> make_osg_renderer();

}  // namespace diorama::bench
