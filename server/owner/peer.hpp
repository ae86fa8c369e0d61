// One connection, as its scene sees it.
#pragma once

#include "server/collab/presences.hpp"
#include "server/owner/collaboration.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {

struct SceneOwner::Peer {
    ConnectionId id{};
    /// Null once the connection has been failed.
    std::shared_ptr<Link> link;
    Rights rights{};
    std::string user{};
    /// Absent until it is welcomed.
    std::optional<ClientId> client{};
    Subscriber subscriber{};
    /// These go out in one write with the next delta.
    std::vector<Output> replies{};

    struct Turn {
        protocol::Message message;
        InputTicket ticket{};
        /// With it, the message is a Submit or nothing.
        std::function<void(Status)> then{};
        Revision at_least{};
    };
    /// A message that waits for the journal, and all that came after it.
    std::deque<Turn> waiting{};

    struct Unsynced {
        std::uint64_t records = 0;
        std::uint64_t sequence = 0;
    };
    std::deque<Unsynced> unsynced{};

    RosterReader roster{rights};
    Instant next_roster{};

    [[nodiscard]] Actor actor() const { return {user, rights, id}; }
};

/// What the peers know of one another.
struct SceneOwner::Room {
    explicit Room(Authority& authority)
        : locks{authority.collaboration().guard.locks()},
          presences{authority.scene(), authority.collaboration().guard} {}

    Locks& locks;
    Presences presences;
    /// Each connected client's latest connection.
    std::map<ClientId, ConnectionId> latest;
    /// The peers that await a roster. The rest spares looking at each of them after every message.
    std::set<ConnectionId> askers;
    bool newly_asked = false;
    std::pair<std::uint64_t, std::uint64_t> versions_seen;
    std::optional<Instant> next_due;
};

}  // namespace diorama::server
