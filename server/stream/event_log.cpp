#include "server/stream/event_log.hpp"

#include <algorithm>

namespace diorama::server {

std::size_t weight_bytes(const Event& event) {
    return sizeof(event) + event.name.size() + event.data.text.size() + event.author.size();
}

void EventLog::add(Event event) {
    bytes_ += weight_bytes(event);
    events_.push_back(std::move(event));
}

void EventLog::trim(std::size_t bytes_max) {
    for (; bytes_ > bytes_max; events_.pop_front()) {
        bytes_ -= weight_bytes(events_.front());
        horizon_ = std::max(horizon_, events_.front().revision);
    }
    const Revision oldest = events_.empty() ? horizon_ : events_.front().revision;
    unplaced_.erase(unplaced_.begin(), unplaced_.lower_bound({oldest, root_id}));
}

std::deque<Event>::const_iterator EventLog::first_after(Revision revision) const {
    return std::ranges::upper_bound(events_, revision, {}, &Event::revision);
}

}  // namespace diorama::server
