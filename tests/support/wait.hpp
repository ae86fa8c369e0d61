// Waiting on conditions. Everything in tests/support reports failure by throwing, which fails a test or a benchmark.
#pragma once

#include <chrono>
#include <thread>

namespace diorama::testing {

using Duration = std::chrono::milliseconds;

/// Only a failing test waits this long, so it is generous enough for sanitizers on a busy machine.
inline constexpr Duration patience = std::chrono::seconds{120};

/// Polls until `condition` holds. Returns false if it never did: `REQUIRE(wait_until([&] { return done; }))`.
template <class Condition>
[[nodiscard]] bool wait_until(Condition condition, Duration timeout = patience) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(Duration{2});
    }
    return true;
}

}  // namespace diorama::testing
