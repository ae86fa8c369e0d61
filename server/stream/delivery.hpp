// How a subscriber wants its deltas: in what form, and how often.
#pragma once

#include "protocol/messages.hpp"
#include "protocol/support.hpp"

namespace diorama::server {

/// What decides the bytes of a delta, besides what changed.
struct Format {
    Encoding encoding = Encoding::plain;
    bool compress = false;

    auto operator<=>(const Format&) const = default;
};

struct Delivery {
    static constexpr double rate_hz_min = 0.01;

    /// Fails with `unsupported` or `invalid_argument`.
    static Result<Delivery> asked_by(const protocol::Subscribe& request);

    /// Time is cut into periods of the rate, counted from `phase`. This is when the one that holds `now` ends.
    [[nodiscard]] Instant period_end(Instant phase, Instant now) const;

    Format format;
    /// Zero for a delta at every flush.
    Instant::duration period{};
};

}  // namespace diorama::server
