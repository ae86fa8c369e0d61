// The latest events, kept for subscribers that lag or resume.
#pragma once

#include <deque>
#include <diorama/limits.hpp>
#include <diorama/scene_info.hpp>
#include <set>

namespace diorama::server {

class EventLog {
public:
    void add(Event event);
    /// Forgets the oldest events beyond the limit.
    void trim(std::size_t bytes_max = limits::remembered_event_bytes);

    // A relay knows less than an owner.
    /// Events up to that revision may be missing.
    void note_gap(Revision revision) { horizon_ = revision; }
    /// Nobody can tell where the event's node lay when it happened.
    void note_unplaced(const Event& event) { unplaced_.emplace(event.revision, event.node); }
    [[nodiscard]] bool unplaced(const Event& event) const { return unplaced_.contains({event.revision, event.node}); }

    /// False if an event after `revision` has been forgotten.
    [[nodiscard]] bool complete_after(Revision revision) const { return horizon_ <= revision; }
    [[nodiscard]] std::deque<Event>::const_iterator first_after(Revision revision) const;
    [[nodiscard]] std::deque<Event>::const_iterator end() const { return events_.end(); }

private:
    std::deque<Event> events_;
    std::set<std::pair<Revision, NodeId>> unplaced_;
    std::size_t bytes_ = 0;
    Revision horizon_{};
};

/// Roughly what it takes in memory.
std::size_t weight_bytes(const Event& event);

}  // namespace diorama::server
