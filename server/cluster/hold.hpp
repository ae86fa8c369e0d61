// How long, and how often, a request is tried while its scene is between owners. It reads no clock.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "protocol/support.hpp"
#include "server/cluster/cluster_limits.hpp"

namespace diorama::server {

class Hold {
public:
    Hold(Instant now, std::chrono::milliseconds lease) : deadline_{now + lease + limits::takeover_time} {}

    /// The first try is at once. Nothing if the time is up.
    std::optional<Instant> next_try(Instant now) {
        const auto pause = std::exchange(pause_, std::clamp(2 * pause_, first_pause, longest_pause));
        if (pause.count() > 0 && now >= deadline_) return std::nullopt;
        return now + pause;
    }

private:
    static constexpr std::chrono::milliseconds first_pause{10};
    static constexpr std::chrono::milliseconds longest_pause{100};

    Instant deadline_;
    std::chrono::milliseconds pause_{0};
};

}  // namespace diorama::server
