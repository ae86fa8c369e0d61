// Waits for several outcomes.
#pragma once

#include <diorama/result.hpp>
#include <functional>
#include <memory>
#include <mutex>

namespace diorama::server {

/// Once any threads have called the result `count` times, `done` gets the last failure, or success.
inline std::function<void(Status)> tally(std::size_t count, std::function<void(Status)> done) {
    struct State {
        std::mutex mutex;
        std::size_t heard = 0;
        Status outcome;
    };
    if (count == 0) done({});
    return [count, done = std::move(done), state = std::make_shared<State>()](const Status& outcome) {
        std::unique_lock lock{state->mutex};
        if (!outcome) state->outcome = outcome;
        if (++state->heard < count) return;
        lock.unlock();
        done(state->outcome);
    };
}

}  // namespace diorama::server
