// What scenes and journals take from the machine: threads, clocks and entropy. The simulation supplies its own.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "protocol/support.hpp"

namespace diorama::server {

/// Runs jobs, now or later. Any thread may call it.
class Executor {
public:
    using Spreader = std::function<void(std::size_t, const std::function<void(std::size_t)>&)>;

    virtual ~Executor() = default;
    virtual void post(std::function<void()> job) = 0;
    virtual void post_at(Instant time, std::function<void()> job) = 0;
    /// Shares the parts of one job with idle threads. It is empty if there is only one thread.
    virtual Spreader spreader() = 0;
    /// Waits for the jobs that are running. No other will run.
    virtual void stop() = 0;
};

enum class Duty : std::uint8_t {
    scenes,  ///< Its jobs never block.
    disk,    ///< Its jobs may wait for the store.
    chores,  ///< The same, and nobody waits for them.
};

/// Any thread may call it.
class Runtime {
public:
    /// The real one, which is never destroyed.
    static Runtime& system();

    virtual ~Runtime() = default;
    virtual std::unique_ptr<Executor> start(Duty duty, unsigned threads) = 0;
    /// As `signal.wait(lock)`, so it may return early.
    virtual void wait(std::condition_variable& signal, std::unique_lock<std::mutex>& lock) = 0;

    virtual Instant now() = 0;
    /// Microseconds since 1970, in UTC.
    virtual std::int64_t time_us() = 0;
    /// As random_id().
    virtual std::uint64_t new_id() = 0;
};

}  // namespace diorama::server
