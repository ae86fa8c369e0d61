// The timers of a scene.
#pragma once

#include "server/scheduler/ledger.hpp"
#include "server/scheduler/owner_index.hpp"

namespace diorama::server {

class Timers {
public:
    explicit Timers(Stage& stage) : stage_{stage} {}

    void begin() { timers_.begin(); }
    void commit() { timers_.commit(); }
    void rollback() { timers_.rollback(); }

    Status add(Transaction& transaction, const op::AddTimer& command);
    Status remove(Transaction& transaction, const op::RemoveTimer& command);
    void remove_owned_by(NodeId node);
    void cancel(const std::function<bool(const Mandate&)>& ends);
    [[nodiscard]] std::optional<std::string> other_author_on(NodeId node, std::string_view user) const;

    [[nodiscard]] bool idle() const { return timers_.size() == 0; }
    [[nodiscard]] std::size_t load() const { return timers_.size(); }
    /// Comes first in a tick, so that a timer added during the tick counts from the next one.
    void advance(double dt);
    /// Fires the timers that advance() found due, earliest first.
    void fire(Tick& tick);

    [[nodiscard]] bool has_changes() const { return timers_.has_changes() || (advanced_ && !idle()); }
    TimerChanges take_changes();
    [[nodiscard]] TimerChanges whole() const;
    Status replay(const TimerChanges& changes);
    void finish_replay();
    void replace(const TimerChanges& whole);

private:
    struct Running {
        Shared<Timer> timer;
        Slot slot = root_slot;
        double elapsed = 0;
        /// How many of its due times have been dealt with. A double, since a short interval can pass any integer.
        double beats = 0;
        std::uint64_t firings = 0;
        std::uint64_t refusals = 0;

        const Timer* operator->() const { return &*timer; }
        [[nodiscard]] double due_at() const { return timer->delay + beats * timer->interval; }
        [[nodiscard]] bool is_due() const;
        void skip_due_beats();
    };

    struct Due {
        /// Seconds from the end of the tick, so never much above 0.
        double time = 0;
        TimerId id{};
        /// How often it has fired in this tick.
        std::size_t firings = 0;
    };

    static bool is_later(const Due& left, const Due& right);
    static void add_progress(const Running& running, TimerChanges& changes);
    bool held(const Running& running);
    void enqueue(const Running& running, std::size_t firings);
    std::size_t fire_once(Running& running, Tick& tick);

    Stage& stage_;
    Ledger<TimerId, Running, OwnerIndex<TimerId>> timers_;
    /// A heap.
    std::vector<Due> due_;
    bool advanced_ = false;
};

}  // namespace diorama::server
