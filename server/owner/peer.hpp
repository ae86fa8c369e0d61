// One connection, as its scene sees it.
#pragma once

#include "server/owner/scene_owner.hpp"

namespace diorama::server {

struct SceneOwner::Peer {
    ConnectionId id{};
    /// Null once the connection has been failed.
    std::shared_ptr<Link> link;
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
    };
    /// A message that waits for the journal, and all that came after it.
    std::deque<Turn> waiting{};

    struct Unsynced {
        std::uint64_t records = 0;
        std::uint64_t sequence = 0;
    };
    std::deque<Unsynced> unsynced{};
};

}  // namespace diorama::server
