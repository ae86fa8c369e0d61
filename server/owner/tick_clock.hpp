// When a real-time scene's ticks fall due.
#pragma once

#include "protocol/support.hpp"

namespace diorama::server {

/// Ticks lie on a fixed grid, so lateness never adds up to drift.
class TickClock {
public:
    TickClock(Instant start, double rate_hz)
        : period_{std::chrono::round<Instant::duration>(std::chrono::duration<double>{1 / rate_hz})},
          next_{start + period_} {}

    [[nodiscard]] Instant next() const { return next_; }

    /// The last moment up to `time` that is half-way between two ticks, or `time` if there is none.
    [[nodiscard]] Instant midway_before(Instant time) const {
        const Instant first = next_ - period_ / 2;
        return time <= first ? time : first + (time - first) / period_ * period_;
    }

    /// How many ticks have fallen due since the last call.
    std::size_t take_due(Instant now) {
        if (now < next_) return 0;
        const auto due = (now - next_) / period_ + 1;
        next_ += due * period_;
        return static_cast<std::size_t>(due);
    }

private:
    Instant::duration period_;
    Instant next_;
};

}  // namespace diorama::server
