// Threads that run jobs, now or later.
#pragma once

#include <functional>
#include <memory>

#include "protocol/support.hpp"

namespace diorama::server {

/// Any thread may call it. A job that throws is logged.
class Pool {
public:
    explicit Pool(unsigned threads);
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool();

    void post(std::function<void()> job);
    void post_at(Instant time, std::function<void()> job);
    /// Calls `work` with each number below `count`, and returns when all is done. The caller works too, and idle
    /// threads join it, so a job of this pool may call it.
    void spread(std::size_t count, const std::function<void(std::size_t)>& work);
    /// spread(), for a scene. It is empty if there is only one thread.
    std::function<void(std::size_t, const std::function<void(std::size_t)>&)> spreader();
    /// Waits for the jobs that are running. No other will run.
    void stop();

private:
    struct Threads;
    unsigned thread_count_;
    std::unique_ptr<Threads> threads_;
};

}  // namespace diorama::server
