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
    /// Waits for the jobs that are running. No other will run.
    void stop();

private:
    struct Threads;
    std::unique_ptr<Threads> threads_;
};

}  // namespace diorama::server
