// How fast one connection may send.
#pragma once

#include <algorithm>
#include <chrono>

#include "protocol/support.hpp"

namespace diorama::server {

/// Each message costs time. A connection that has been quiet has saved up to a second of it.
class Allowance {
public:
    Allowance(double messages_per_s, double bytes_per_s) : messages_per_s_{messages_per_s}, bytes_per_s_{bytes_per_s} {}

    void spend(std::size_t message_bytes, Instant now) {
        const std::chrono::duration<double> cost{
            std::max(1 / messages_per_s_, static_cast<double>(message_bytes) / bytes_per_s_)};
        paid_at_ = std::max(paid_at_, now - saved_max) + std::chrono::round<Instant::duration>(cost);
    }

    /// The next message should not be read before this.
    [[nodiscard]] Instant paid_at() const { return paid_at_; }

private:
    static constexpr std::chrono::seconds saved_max{1};

    double messages_per_s_;
    double bytes_per_s_;
    Instant paid_at_ = Instant::min();
};

}  // namespace diorama::server
