// When to try again.
#pragma once

#include <algorithm>
#include <chrono>

#include "protocol/support.hpp"

namespace diorama::server::journal {

class BackOff {
public:
    /// Long past, unless the last try failed.
    [[nodiscard]] Instant due() const { return due_; }
    [[nodiscard]] bool failing() const { return delay_.count() != 0; }

    void on_failure(Instant now, std::chrono::milliseconds delay_max) {
        delay_ = std::clamp(2 * delay_, std::min(first_delay, delay_max), delay_max);
        due_ = now + delay_;
    }
    void on_success() { *this = {}; }

private:
    static constexpr std::chrono::milliseconds first_delay{10};

    std::chrono::milliseconds delay_{0};
    Instant due_{};
};

}  // namespace diorama::server::journal
