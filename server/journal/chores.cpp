#include "server/journal/chores.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include "server/store/store.hpp"

namespace diorama::server::journal {

Chores::Chores(std::chrono::milliseconds retry_delay_max)
    : retry_delay_max_{retry_delay_max}, thread_{[this] { run(); }} {}

void Chores::add(std::string what, Step step, std::chrono::seconds delay) {
    schedule({std::move(what), std::move(step)}, Instant::clock::now() + delay);
}

void Chores::stop() {
    {
        const std::scoped_lock lock{mutex_};
        stopping_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void Chores::run() {
    // It keeps its share of the processor, but does not take it from a tick on waking. Failure only loses that.
    const sched_param no_priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);

    std::unique_lock lock{mutex_};
    while (!stopping_) {
        if (waiting_.empty()) {
            changed_.wait(lock);
        } else if (const auto due = waiting_.begin()->first; due > Instant::clock::now()) {
            changed_.wait_until(lock, due);
        } else {
            auto next = waiting_.extract(waiting_.begin());
            lock.unlock();
            take_step(std::move(next.mapped()));
            lock.lock();
        }
    }
}

void Chores::take_step(Chore chore) {
    const auto progress = chore.step();
    if (progress) {
        chore.back_off.on_success();
        if (*progress == Progress::more) schedule(std::move(chore), Instant::clock::now());
    } else if (progress.error().code == Errc::unavailable) {
        if (!chore.back_off.failing()) spdlog::warn("cannot {} yet: {}", chore.what, progress.error().message);
        chore.back_off.on_failure(retry_delay_max_);
        const auto due = chore.back_off.due();
        schedule(std::move(chore), due);
    } else if (progress.error().code != Errc::not_found && !store::is_fenced(progress.error())) {
        // Those two mean that the scene has been deleted, or is another daemon's to look after.
        spdlog::error("cannot {}: {}", chore.what, progress.error().message);
    }
}

void Chores::schedule(Chore chore, Instant due) {
    const std::scoped_lock lock{mutex_};
    waiting_.emplace(due, std::move(chore));
    changed_.notify_one();
}

}  // namespace diorama::server::journal
