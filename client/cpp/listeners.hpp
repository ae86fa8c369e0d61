// A client's listeners, which may add and remove each other while they are being called.
#pragma once

#include <diorama/client.hpp>
#include <map>

#include "client/cpp/replica.hpp"

namespace diorama::client {

/// Runs a user's function. If it throws, that is written to stderr.
void call_contained(const std::function<void()>& call);

template <class... Arguments>
class ListenerList {
public:
    using Listener = std::function<void(Arguments...)>;

    void add(ListenerId id, Listener listener) { listeners_[id] = std::make_shared<Listener>(std::move(listener)); }
    void remove(ListenerId id) { listeners_.erase(id); }
    [[nodiscard]] bool empty() const { return listeners_.empty(); }

    /// Calls the listeners whose ids are below `end`.
    void tell(ListenerId end, Arguments... arguments) const {
        for (auto next = listeners_.begin(); next != listeners_.end() && next->first < end;) {
            // A copy, because the listener may remove itself.
            const auto entry = *next;
            const auto call = [&] { (*entry.second)(arguments...); };
            call_contained(std::cref(call));
            next = listeners_.upper_bound(entry.first);
        }
    }

private:
    std::map<ListenerId, std::shared_ptr<Listener>> listeners_;
};

class Listeners {
public:
    ListenerList<const Tree&, const NodeChange&> changes;
    ListenerList<const Tree&, const Event&> events;
    ListenerList<> missed_events;
    ListenerList<const ConnectionStatus&> statuses;
    ListenerList<const SceneRoster&> rosters;
    ListenerList<const Update&> updates;

    ListenerId new_id() { return std::exchange(next_, ListenerId{raw(next_) + 1}); }
    void remove(ListenerId id);

    /// A listener that is added meanwhile starts with the next update, since its Tree already shows this one.
    void tell(const Tree& tree, const Update& update) const;
    void tell(const ConnectionStatus& status) const { statuses.tell(next_, status); }
    void tell(const SceneRoster& roster) const { rosters.tell(next_, roster); }

private:
    ListenerId next_{1};
};

}  // namespace diorama::client
