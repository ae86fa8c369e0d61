// What bounds the work of one frame. docs/limits.md explains each.
#pragma once

#include <cstddef>

namespace diorama::limits {

inline constexpr std::size_t lights_per_frame = 32;
inline constexpr std::size_t particles_per_frame = 2'000'000;
inline constexpr std::size_t particle_steps_per_frame = 200'000'000;
inline constexpr std::size_t triangles_per_frame = 1'000'000'000;
/// The size of storage buffer that every device has.
inline constexpr std::size_t deformation_bytes_per_pass = std::size_t{1} << 27U;
/// The square of a coordinate must fit in a float.
inline constexpr float drawn_reach = 1e18F;
inline constexpr float light_scale = 1e6F;

}  // namespace diorama::limits
