// The thread for work that no acknowledgement waits for: checkpoints, and dropping what is no longer kept.
#pragma once

#include <functional>
#include <memory>

#include "server/journal/back_off.hpp"
#include "server/runtime/runtime.hpp"

namespace diorama::server::journal {

/// Chores take turns, a step each. Any thread may add one. Those that are left at the end are dropped.
class Chores {
public:
    enum class Progress : std::uint8_t { more, done };
    /// A step that fails with `unavailable` runs again later. Any other failure ends its chore.
    using Step = std::function<Result<Progress>()>;

    Chores(Runtime& runtime, std::chrono::milliseconds retry_delay_max);
    Chores(const Chores&) = delete;
    Chores& operator=(const Chores&) = delete;
    ~Chores() { stop(); }

    /// `what` is for the log, and reads on from "cannot ".
    void add(std::string what, Step step, std::chrono::seconds delay = {});
    /// Waits for the step that is running.
    void stop() { thread_->stop(); }

private:
    struct Chore {
        std::string what;
        Step step;
        BackOff back_off{};
    };

    void take_step(Chore chore);
    void schedule(Chore chore, Instant due);

    Runtime& runtime_;
    std::chrono::milliseconds retry_delay_max_;
    std::unique_ptr<Executor> thread_;
};

}  // namespace diorama::server::journal
