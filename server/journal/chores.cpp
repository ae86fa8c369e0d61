#include "server/journal/chores.hpp"

#include <spdlog/spdlog.h>

#include "server/store/store.hpp"

namespace diorama::server::journal {

Chores::Chores(Runtime& runtime, std::chrono::milliseconds retry_delay_max)
    : runtime_{runtime}, retry_delay_max_{retry_delay_max}, thread_{runtime.start(Duty::chores, 1)} {}

void Chores::add(std::string what, Step step, std::chrono::seconds delay) {
    schedule({std::move(what), std::move(step)}, runtime_.now() + delay);
}

void Chores::take_step(Chore chore) {
    const auto progress = chore.step();
    if (progress) {
        chore.back_off.on_success();
        if (*progress == Progress::more) schedule(std::move(chore), runtime_.now());
    } else if (progress.error().code == Errc::unavailable) {
        if (!chore.back_off.failing()) spdlog::warn("cannot {} yet: {}", chore.what, progress.error().message);
        chore.back_off.on_failure(runtime_.now(), retry_delay_max_);
        const auto due = chore.back_off.due();
        schedule(std::move(chore), due);
    } else if (progress.error().code != Errc::not_found && !store::is_fenced(progress.error())) {
        // Those two mean that the scene has been deleted, or is another daemon's to look after.
        spdlog::error("cannot {}: {}", chore.what, progress.error().message);
    }
}

void Chores::schedule(Chore chore, Instant due) {
    auto job = [this, chore = std::move(chore)]() mutable { take_step(std::move(chore)); };
    // Timers keep no order among themselves, and a newer checkpoint must come after the one that it takes over from.
    due <= runtime_.now() ? thread_->post(std::move(job)) : thread_->post_at(due, std::move(job));
}

}  // namespace diorama::server::journal
