#include "server/runtime/runtime.hpp"

#include <pthread.h>

#include "server/random_id.hpp"
#include "server/runtime/pool.hpp"

namespace diorama::server {
namespace {

/// The thread keeps its share of the processor, but does not take it from a tick on waking. Failure only loses that.
void yield_to_ticks() {
    const sched_param no_priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);
}

class SystemRuntime final : public Runtime {
public:
    std::unique_ptr<Executor> start(Duty duty, unsigned threads) override {
        auto pool = std::make_unique<Pool>(threads);
        if (duty == Duty::chores) pool->post(yield_to_ticks);
        return pool;
    }

    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions): the caller has the loop
    void wait(std::condition_variable& signal, std::unique_lock<std::mutex>& lock) override { signal.wait(lock); }

    Instant now() override { return Instant::clock::now(); }
    std::int64_t time_us() override {
        return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds{1};
    }
    std::uint64_t new_id() override { return random_id(); }
};

}  // namespace

Runtime& Runtime::system() {
    // A server in static storage may outlive it otherwise.
    static Runtime& runtime = *new SystemRuntime;
    return runtime;
}

}  // namespace diorama::server
