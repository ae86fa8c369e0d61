#include "tests/simulation/loop.hpp"

namespace diorama::simulation {

class Loop::Thread final : public server::Executor {
public:
    Thread(Loop& loop, bool uses_disk) : loop_{loop}, lane_{loop.lanes_.insert(loop.lanes_.end(), Lane{uses_disk})} {}
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    ~Thread() override {
        stop();
        loop_.lanes_.erase(lane_);
    }

    void post(Job job) override {
        last_due_ = std::max(last_due_, loop_.now_ + loop_.lateness_());
        if (!stopped_) lane_->jobs.emplace(last_due_, std::move(job));
    }
    void post_at(Instant time, Job job) override {
        if (!stopped_) lane_->jobs.emplace(std::max(time, loop_.now_) + loop_.lateness_(), std::move(job));
    }
    Spreader spreader() override { return {}; }
    void stop() override {
        stopped_ = true;
        lane_->jobs.clear();
    }

private:
    Loop& loop_;
    std::list<Lane>::iterator lane_;
    Instant last_due_{};
    bool stopped_ = false;
};

std::unique_ptr<server::Executor> Loop::start(server::Duty duty, unsigned /*threads*/) {
    return std::make_unique<Thread>(*this, duty != server::Duty::scenes);
}

void Loop::run_one() {
    Lane* next = nullptr;
    for (Lane& lane : lanes_) {
        const bool held = lane.busy || (lane.uses_disk && disk_busy_) || (&lane == &control_ && blocked_jobs_ > 0);
        if (held || lane.jobs.empty()) continue;
        if (next == nullptr || lane.jobs.begin()->first < next->jobs.begin()->first) next = &lane;
    }
    // A blocked job cannot be abandoned, so a deadlock ends the program.
    const bool can_go_on = next != nullptr && elapsed() < std::chrono::minutes{30};
    DIORAMA_ASSERT(can_go_on);

    const auto job = next->jobs.extract(next->jobs.begin());
    now_ = std::max(now_, job.key());
    next->busy = true;
    job.mapped()();
    next->busy = false;
}

void Loop::run_until(const std::function<bool()>& done) {
    while (!done()) run_one();
}

void Loop::await_disk(Duration time, const bool& interrupted) {
    const Instant end = now_ + time;
    after(time, [] {});
    ++blocked_jobs_;
    disk_busy_ = true;
    while (now_ < end && !interrupted) run_one();
    disk_busy_ = false;
    --blocked_jobs_;
}

void Loop::wait(std::condition_variable& /*signal*/, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    ++blocked_jobs_;
    run_one();
    --blocked_jobs_;
    lock.lock();
}

}  // namespace diorama::simulation
