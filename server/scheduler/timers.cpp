#include "server/scheduler/timers.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "protocol/edit/checks.hpp"
#include "server/scheduler/timing.hpp"

namespace diorama::server {
namespace {

// What a firing counts as, beside the work that its batch reports.
constexpr std::size_t firing_steps = 16;
constexpr std::size_t command_steps = 16;
constexpr std::size_t bytes_per_step = 8;

Result<Timer> build_timer(const op::AddTimer& command) {
    DIORAMA_TRY(protocol::check_name(command.name, "name"));
    DIORAMA_TRY(protocol::check_name(command.event, "event"));
    DIORAMA_TRY(check_seconds(command.interval, "interval"));
    const double delay = command.delay.value_or(command.interval);
    DIORAMA_TRY(check_seconds(delay, "delay"));
    if (command.count == 0U) return invalid_field("count", "must be at least 1, or be left out");
    if (command.count > 1U && command.interval == 0) {
        return invalid_field("interval", "must be more than 0 for a timer that fires more than once");
    }
    if (auto within = check_limit(command.commands.size(), limits::batch_commands, "commands"); !within) {
        return std::move(within).error().in_field("commands");
    }
    DIORAMA_LET(data, protocol::event_data(command.data));
    return Timer{.name = command.name,
                 .delay = delay,
                 .interval = command.interval,
                 .count = command.interval > 0 ? command.count : 1,
                 .event = command.event.empty() ? command.name : command.event,
                 .data = std::move(data),
                 .commands = command.commands};
}

}  // namespace

bool Timers::Running::is_due() const { return reached(elapsed, due_at()); }

void Timers::Running::skip_due_beats() {
    const double passed = std::floor((elapsed + slack(elapsed) - timer->delay) / timer->interval) + 1;
    beats = std::max(beats, std::min(passed, very_many));
}

Status Timers::add(Transaction& transaction, const op::AddTimer& command) {
    DIORAMA_LET(owner, transaction.resolve_or_root(command.node));
    DIORAMA_TRY(stage_.check_unlocked(transaction, owner));
    DIORAMA_LET(timer, build_timer(command));
    timer.node = stage_.state().ids[owner];
    timer.author = transaction.author;
    timer.mandate = stage_.mandate();
    if (const auto old = timers_.index().named(timer.name, timer.node)) timers_.erase(*old);
    DIORAMA_TRY(check_limit(timers_.size() + 1, limits::timers, "timers"));
    const std::size_t bytes = weight_bytes(timer);
    DIORAMA_TRY(transaction.spend(bytes / bytes_per_step, bytes));
    DIORAMA_LET(id, transaction.new_id<TimerId>());
    timer.id = id;
    stage_.mark(owner);
    timers_.put(id, {std::move(timer), owner});
    transaction.receipt.timers.push_back(id);
    return {};
}

Status Timers::remove(Transaction& transaction, const op::RemoveTimer& command) {
    DIORAMA_LET(id, timers_.index().resolve(transaction, timers_.values(), command.timer, command.node, "timer"));
    DIORAMA_TRY(stage_.check_unlocked(transaction, timers_.find(id)->slot));
    timers_.erase(id);
    return {};
}

void Timers::remove_owned_by(NodeId node) {
    for (const TimerId id : timers_.index().owned_by(node)) timers_.erase(id);
}

void Timers::cancel(const std::function<bool(const Mandate&)>& ends) {
    std::vector<TimerId> ended;
    for (const auto& [id, running] : timers_.values()) {
        if (ends(running->mandate)) ended.push_back(id);
    }
    for (const TimerId id : ended) timers_.erase(id);
}

std::optional<std::string> Timers::other_author_on(NodeId node, std::string_view user) const {
    for (const TimerId id : timers_.index().owned_by(node)) {
        if (const auto& author = timers_.values().at(id)->author; author != user) return author;
    }
    return std::nullopt;
}

bool Timers::held(const Running& running) {
    return stage_.paused(running.slot) || !stage_.guard.reaches(actor_of(*running.timer).rights, running.slot);
}

void Timers::advance(double dt) {
    timers_.for_each([&](Running& running) {
        if (held(running)) return;
        advanced_ = true;
        running.elapsed += dt;
        enqueue(running, 0);
    });
}

void Timers::fire(Tick& tick) {
    std::size_t steps = 0;
    while (!due_.empty()) {
        std::ranges::pop_heap(due_, is_later);
        const Due due = due_.back();
        due_.pop_back();
        Running* running = timers_.find(due.id);
        if (!running || held(*running)) continue;

        if (steps >= limits::tick_steps || due.firings >= limits::timer_firings_per_tick) {
            // One that has had no turn stays due, which puts it first in the next tick.
            if (due.firings > 0) running->skip_due_beats();
            continue;
        }
        steps += fire_once(*running, tick);
        if (const Running* still = timers_.find(due.id)) enqueue(*still, due.firings + 1);
    }
}

bool Timers::is_later(const Due& left, const Due& right) {
    return std::tie(left.time, left.id) > std::tie(right.time, right.id);
}

void Timers::enqueue(const Running& running, std::size_t firings) {
    if (!running.is_due()) return;
    due_.push_back({running.due_at() - running.elapsed, running->id, firings});
    std::ranges::push_heap(due_, is_later);
}

std::size_t Timers::fire_once(Running& running, Tick& tick) {
    // The batch may remove the timer, so `running` is not used once it has begun.
    const Shared<Timer> timer = running.timer;
    ++running.beats;
    ++running.firings;
    tick.events.push_back({.kind = EventKind::timer_fired,
                           .node = timer->node,
                           .name = timer->event,
                           .data = timer->data,
                           .author = timer->author});
    std::size_t steps = firing_steps + command_steps * timer->commands.size() +
                        (timer->event.size() + timer->data.text.size()) / bytes_per_step;
    const Status applied = timer->commands.empty() ? Status{} : tick.apply(timer->commands, actor_of(*timer), steps);

    Running* still = timers_.find(timer->id);
    if (!still) return steps;
    // The 1st, 2nd, 4th, 8th and so on, which keeps a fast timer from flooding the log.
    if (!applied && std::has_single_bit(++still->refusals)) {
        spdlog::warn("timer {} (id {}): refusal {} of its batch: {}", quote(timer->name), raw(timer->id),
                     still->refusals, applied.error().to_string());
    }
    if (timer->count && still->firings >= *timer->count) timers_.erase(timer->id);
    return steps;
}

void Timers::add_progress(const Running& running, TimerChanges& changes) {
    changes.ids.push_back(running->id);
    changes.elapsed.push_back(running.elapsed);
    changes.beats.push_back(running.beats);
    changes.firings.push_back(running.firings);
}

TimerChanges Timers::take_changes() {
    TimerChanges changes;
    timers_.take_changes(changes.removed, [&](const Running& running) {
        changes.added.push_back(running.timer);
        if (!advanced_) add_progress(running, changes);
    });
    if (std::exchange(advanced_, false))
        timers_.for_each([&](const Running& running) { add_progress(running, changes); });
    return changes;
}

TimerChanges Timers::whole() const {
    TimerChanges changes;
    for (const auto& [id, running] : timers_.values()) {
        changes.added.push_back(running.timer);
        add_progress(running, changes);
    }
    return changes;
}

Status Timers::replay(const TimerChanges& changes) {
    for (const TimerId id : changes.removed) timers_.erase(id);
    for (const Shared<Timer>& timer : changes.added) {
        const auto owner = stage_.find(timer->node);
        if (!owner) return damaged("a timer's owner does not exist");
        stage_.mark(*owner);
        timers_.put(timer->id, {timer, *owner});
    }
    const std::size_t rows = changes.ids.size();
    if (changes.elapsed.size() != rows || changes.beats.size() != rows || changes.firings.size() != rows) {
        return damaged("the columns of timers differ in length");
    }
    for (std::size_t row = 0; row < rows; ++row) {
        Running* running = timers_.find(changes.ids[row]);
        if (!running) return damaged("there is progress for a timer that does not exist");
        running->elapsed = changes.elapsed[row];
        running->beats = changes.beats[row];
        running->firings = changes.firings[row];
    }
    return {};
}

void Timers::finish_replay() {
    std::vector<TimerId> orphans;
    for (const auto& [id, running] : timers_.values()) {
        if (stage_.find(running->node) != running.slot) orphans.push_back(id);
    }
    for (const TimerId id : orphans) timers_.erase(id);
    timers_.forget_changes();
}

void Timers::replace(const TimerChanges& whole) {
    timers_.clear();
    const Status replayed = replay(whole);
    DIORAMA_ASSERT(replayed);
}

}  // namespace diorama::server
