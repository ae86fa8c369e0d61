// The messages of presence and locks, field for field as schemas/collab.fbs describes them.
#pragma once

#include <diorama/collab.hpp>
#include <diorama/node.hpp>

namespace diorama::protocol {

struct SetPresence {
    std::optional<Presence> presence{};
};

struct NextRoster {};

struct Roster {
    bool whole = false;
    std::vector<Participant> participants{};
    std::vector<ConnectionId> gone{};
    std::vector<Lock> locks{};
};

struct TakeLock {
    std::uint64_t request = 0;
    NodeRef node{};
    double seconds = 30;
    bool renew = false;
};

struct LockTaken {
    std::uint64_t request = 0;
    Lock lock{};
};

struct ReleaseLock {
    std::uint64_t request = 0;
    NodeRef node{};
    bool force = false;
};

}  // namespace diorama::protocol
