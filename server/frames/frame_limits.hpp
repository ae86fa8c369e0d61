// The limits of the frame service, beyond those that clients share in limits.hpp. docs/limits.md explains each.
#pragma once

#include <diorama/limits.hpp>

namespace diorama::limits {

inline constexpr std::size_t render_queue_bytes = 1024 * mebibyte;
/// Half, so that a client that stops reading leaves room for the others.
inline constexpr std::size_t connection_render_bytes = render_queue_bytes / 2;
inline constexpr std::size_t render_replicas = 32;
inline constexpr std::chrono::seconds render_replica_idle_time{60};
inline constexpr double frame_rate_hz_min = 0.001;
inline constexpr double frame_rate_hz = 1000;

}  // namespace diorama::limits
