#include "client/cpp/listeners.hpp"

#include <cstdio>

namespace diorama::client {

void call_contained(const std::function<void()>& call) {
    try {
        call();
    } catch (const std::exception& exception) {
        std::fprintf(stderr, "diorama: a listener or callback threw: %s\n", exception.what());
    } catch (...) {
        std::fputs("diorama: a listener or callback threw\n", stderr);
    }
}

void Listeners::remove(ListenerId id) {
    changes.remove(id);
    events.remove(id);
    missed_events.remove(id);
    statuses.remove(id);
    rosters.remove(id);
    updates.remove(id);
}

void Listeners::tell(const Tree& tree, const Update& update) const {
    const auto end = next_;
    updates.tell(end, update);
    if (update.events_missed) missed_events.tell(end);
    for (const auto& change : update.changes) changes.tell(end, tree, change);
    for (const auto& event : update.events) events.tell(end, tree, event);
}

}  // namespace diorama::client
