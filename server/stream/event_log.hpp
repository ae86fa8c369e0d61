// The latest events, kept for subscribers that lag or resume.
#pragma once

#include <deque>
#include <diorama/limits.hpp>
#include <diorama/scene_info.hpp>

namespace diorama::server {

class EventLog {
public:
    void add(Event event);
    /// Forgets the oldest events beyond the limit.
    void trim(std::size_t bytes_max = limits::remembered_event_bytes);

    /// False if an event after `revision` has been forgotten.
    [[nodiscard]] bool complete_after(Revision revision) const { return horizon_ <= revision; }
    [[nodiscard]] std::deque<Event>::const_iterator first_after(Revision revision) const;
    [[nodiscard]] std::deque<Event>::const_iterator end() const { return events_.end(); }

private:
    std::deque<Event> events_;
    std::size_t bytes_ = 0;
    Revision horizon_{};
};

/// Roughly what it takes in memory.
std::size_t weight_bytes(const Event& event);

}  // namespace diorama::server
