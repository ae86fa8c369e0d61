// Decides who is sent which delta, and encodes each once.
#pragma once

#include <deque>
#include <diorama/limits.hpp>
#include <map>

#include "protocol/support.hpp"
#include "server/editing.hpp"
#include "server/link.hpp"
#include "server/metrics.hpp"
#include "server/stream/delivery.hpp"
#include "server/stream/delta_frames.hpp"
#include "server/stream/event_log.hpp"
#include "server/stream/view.hpp"

namespace diorama::server {

/// Where a scene stands at a flush.
struct Moment {
    Revision revision{};
    SceneClock clock{};
    /// The last revision at which the clock was set, or ran an emitter. Every view is told of those.
    Revision clock_revision{};
    Instant now{};
};

/// One connection's delta stream. It holds no queue of changes: a revision stands for all that it lacks.
class Subscriber {
public:
    /// Starts the stream or changes it. A delta follows in any case.
    void watch(View view, const Delivery& delivery);
    /// Changes only the view.
    void watch(View view) { watch(std::move(view), delivery_); }
    /// The replica already holds this.
    void resume_from(Baseline baseline) { baseline_ = std::move(baseline); }
    /// The replica holds something that cannot be built on, and may have missed events.
    void start_over();
    /// The client awaits the present revision, so it gets a delta even if that is empty, and whatever its rate.
    void expect_delta() { expected_ = true; }
    /// A step moved the clock, which may have made no revision. Its rate still holds.
    void tell_clock() { clock_moved_ = true; }
    /// How many deltas may be unacknowledged. The client must have been told.
    void set_window(std::size_t deltas) { window_deltas_ = deltas; }
    /// Fails if it was not sent that many.
    Status on_received(std::uint64_t deltas);

    [[nodiscard]] bool active() const { return view_.has_value(); }
    [[nodiscard]] const std::optional<View>& view() const { return view_; }
    [[nodiscard]] bool window_open() const;
    /// True if a flush might send it something.
    [[nodiscard]] bool behind(Revision head) const;
    [[nodiscard]] std::optional<Revision> revision() const;

private:
    friend class Publisher;

    std::optional<View> view_;
    Delivery delivery_;
    /// It runs ahead of `told_` over revisions that changed nothing in the view.
    std::optional<Baseline> baseline_;
    Moment told_;
    bool forced_ = false;
    bool expected_ = false;
    bool clock_moved_ = false;
    bool lost_events_ = false;
    bool held_back_ = false;
    bool changed_encoding_ = false;
    /// The end of the period of its rate in which it was last sent a delta.
    Instant rests_until_ = Instant::min();

    std::size_t window_deltas_ = limits::window_deltas;
    std::uint64_t received_ = 0;
    /// The sizes of the deltas sent and not yet received.
    std::deque<std::size_t> in_flight_;
    std::size_t in_flight_bytes_ = 0;
};

class Publisher {
public:
    /// The periods of every rate are counted from `phase`. Half-way between two ticks, a late tick stays in its own.
    Publisher(Editor& editor, const EventLog& events, Metrics& metrics, Instant phase)
        : editor_{editor}, events_{events}, metrics_{metrics}, phase_{phase} {}

    /// A flush is begin(), then delta_for() each subscriber, then end(). The scene must not change meanwhile.
    void begin(const Moment& moment);
    std::optional<Output> delta_for(Subscriber& subscriber);
    void end();

    /// When a subscriber that the last flush passed over for its rate may be sent what it lacks.
    [[nodiscard]] std::optional<Instant> next_due() const { return next_due_; }
    [[nodiscard]] bool due(Instant now) const { return next_due_ && *next_due_ <= now; }

private:
    enum class Kind : std::uint8_t { snapshot, absolute, differences };

    struct Key {
        /// Absent if the replica has nothing to build on.
        std::optional<Baseline> from;
        View to;
        Format format;
        Kind kind = Kind::snapshot;
        bool lost_events = false;

        auto operator<=>(const Key&) const = default;
    };

    bool may_send(Subscriber& subscriber);
    std::optional<Output> bring_up_to_date(Subscriber& subscriber);
    [[nodiscard]] Kind kind_for(const Subscriber& subscriber) const;
    [[nodiscard]] bool wants_empty_delta(const Subscriber& subscriber) const;
    EncodedDelta encode(const Key& key);

    Editor& editor_;
    const EventLog& events_;
    Metrics& metrics_;
    Instant phase_;
    Moment moment_;
    std::map<Key, EncodedDelta> encoded_;
    std::optional<Instant> next_due_;
    /// The oldest revision that a subscriber's next delta may be differences from.
    std::optional<Revision> oldest_base_;
};

}  // namespace diorama::server
