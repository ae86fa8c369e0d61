// Threads that run jobs, now or later.
#pragma once

#include <functional>
#include <memory>

#include "server/runtime/runtime.hpp"

namespace diorama::server {

/// Any thread may call it. A job that throws is logged.
class Pool final : public Executor {
public:
    explicit Pool(unsigned threads);
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() override;

    void post(std::function<void()> job) override;
    void post_at(Instant time, std::function<void()> job) override;
    /// Calls `work` with each number below `count`, and returns when all is done. The caller works too, and idle
    /// threads join it, so a job of this pool may call it.
    void spread(std::size_t count, const std::function<void(std::size_t)>& work);
    Spreader spreader() override;
    void stop() override;

private:
    struct Threads;
    unsigned thread_count_;
    std::unique_ptr<Threads> threads_;
};

}  // namespace diorama::server
