// When a span of time counts as over.
#pragma once

#include <algorithm>
#include <diorama/limits.hpp>
#include <limits>

#include "protocol/support.hpp"

namespace diorama::server {

inline constexpr double forever = std::numeric_limits<double>::infinity();
/// Times and counts that could overflow are held at this, so that only `forever` is infinite.
inline constexpr double very_many = 1e300;

/// Sums of dt round, so ten ticks of 0.1 s fall just short of 1 s. An end this near counts as reached.
inline double slack(double duration) { return std::min(std::max(1e-9, duration * 1e-11), duration * 1e-3); }

/// False for an endless duration.
inline bool reached(double time, double duration) { return time >= duration - slack(duration); }

inline Status check_seconds(double seconds, std::string_view field) {
    if (!(seconds >= 0)) return invalid_field(field, "must not be negative");
    if (seconds <= limits::duration_s) return {};
    return make_error(Errc::limit_exceeded, "{} seconds is over the limit of {}", seconds, limits::duration_s)
        .in_field(field);
}

}  // namespace diorama::server
