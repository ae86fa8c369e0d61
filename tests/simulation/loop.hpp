// Simulated time, and the one thread that stands for all of them.
#pragma once

#include <list>
#include <map>

#include "server/runtime/runtime.hpp"
#include "tests/simulation/random.hpp"

namespace diorama::simulation {

/// Each executor is a lane of jobs. A job that blocks runs the other lanes until it can go on.
class Loop final : public server::Runtime {
public:
    using Job = std::function<void()>;

    /// `lateness` says how long each of the server's jobs waits for its thread.
    Loop(Random& random, std::function<Duration()> lateness) : random_{random}, lateness_{std::move(lateness)} {}

    /// For the world outside the server. The job must not block.
    void after(Duration delay, Job job) { outside_.jobs.emplace(now_ + delay, std::move(job)); }
    /// The job runs only when no other is blocked, so it may destroy the server.
    void between_jobs(Duration delay, Job job) { control_.jobs.emplace(now_ + delay, std::move(job)); }
    void run_until(const std::function<bool()>& done);
    /// Blocks a commit. No job that might want the disk runs meanwhile.
    void await_disk(Duration time, const bool& interrupted);
    [[nodiscard]] Duration elapsed() const { return std::chrono::duration_cast<Duration>(now_ - beginning); }

    std::unique_ptr<server::Executor> start(server::Duty duty, unsigned threads) override;
    void wait(std::condition_variable& signal, std::unique_lock<std::mutex>& lock) override;
    Instant now() override { return now_; }
    std::int64_t time_us() override { return now_.time_since_epoch() / Duration{1}; }
    std::uint64_t new_id() override { return 1 + random_.below(std::uint64_t{1} << 52U); }

private:
    class Thread;

    struct Lane {
        bool uses_disk = false;
        bool busy = false;
        std::multimap<Instant, Job> jobs{};
    };

    static constexpr Instant beginning{std::chrono::hours{1}};

    void run_one();

    Random& random_;
    std::function<Duration()> lateness_;
    Instant now_ = beginning;
    std::list<Lane> lanes_ = std::list<Lane>(2);
    Lane& outside_ = lanes_.front();
    Lane& control_ = lanes_.back();
    unsigned blocked_jobs_ = 0;
    bool disk_busy_ = false;
};

}  // namespace diorama::simulation
