// How long a member may serve on the strength of its last renewal. It reads no clock.
#pragma once

#include <algorithm>
#include <chrono>

namespace diorama::server {

/// Time since the machine started, with any that it spent frozen or asleep.
using Uptime = std::chrono::nanoseconds;

/// The database starts a lease at some moment after it was asked to, so a term counts from the asking.
class LeaseTerm {
public:
    explicit LeaseTerm(std::chrono::milliseconds lease) : lease_{lease} {}

    void begin(Uptime asked_at) { until_ = asked_at + usable(); }
    /// A term that has ended stays so: its scenes may have been closed already.
    void renew(Uptime asked_at, Uptime now) {
        if (holds(now)) begin(asked_at);
    }
    void end() { until_ = {}; }

    [[nodiscard]] bool holds(Uptime now) const { return now < until_; }
    [[nodiscard]] Uptime left(Uptime now) const { return std::max(until_ - now, Uptime{}); }
    /// Several renewals in a row may fail before a term ends.
    [[nodiscard]] Uptime renewal_interval() const { return lease_ / 6; }

private:
    /// The last tenth is for ending connections, and for clocks that run at different rates.
    [[nodiscard]] Uptime usable() const { return lease_ - (lease_ / 10); }

    Uptime lease_;
    Uptime until_{};
};

}  // namespace diorama::server
