// The bounds of what the members of a cluster wait for and hold. docs/limits.md explains each.
#pragma once

#include <diorama/limits.hpp>

namespace diorama::limits {

inline constexpr std::chrono::milliseconds lease_min{500};
inline constexpr std::chrono::seconds lease{600};
/// What finds no owner is held for a lease and this much more.
inline constexpr std::chrono::seconds takeover_time{5};
inline constexpr std::chrono::seconds cluster_heartbeat_interval{1};
/// For connecting to a member, and for its silence on a frames connection.
inline constexpr std::chrono::seconds member_silence_time{10};
/// A member is not read while this much of what it sent waits for one client.
inline constexpr std::size_t passed_on_bytes = 4 * mebibyte;
inline constexpr std::size_t passed_on_frames = 1024;

}  // namespace diorama::limits
