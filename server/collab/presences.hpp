// Who is present in a scene, and what each reader of the roster has yet to hear.
#pragma once

#include <deque>

#include "protocol/collab_messages.hpp"
#include "server/collab/guard.hpp"

namespace diorama::server {

/// Like a subscriber, a reader has no queue: a few versions stand for all that it lacks.
struct RosterReader {
    Rights rights{};
    /// Absent until its first roster.
    std::optional<std::uint64_t> heard{};
    std::uint64_t heard_leavers = 0;
    std::uint64_t heard_locks = 0;
};

class Presences {
public:
    Presences(protocol::Scene& scene, Guard& guard) : scene_{scene}, guard_{guard} {}

    void set(const Actor& actor, Presence presence);
    void remove(ConnectionId connection);

    [[nodiscard]] std::uint64_t version() const { return version_; }
    [[nodiscard]] bool has_news_for(const RosterReader& reader) const;
    /// What the reader lacks and may know. Participants beyond about `bytes_max` wait for the next roster.
    protocol::Roster next(RosterReader& reader, Instant now, std::size_t bytes_max);

private:
    struct Entry {
        Participant participant;
        NodeId subtree = root_id;
    };

    bool sees(const Rights& rights, NodeId node);
    Participant shown_to(const Rights& rights, const Entry& entry);

    protocol::Scene& scene_;
    Guard& guard_;
    std::uint64_t version_ = 0;
    /// By the version at which each last changed.
    std::map<std::uint64_t, Entry> entries_;
    std::map<ConnectionId, std::uint64_t> versions_;
    /// With their versions, oldest first. Those up to `horizon_` are forgotten.
    std::deque<std::pair<std::uint64_t, ConnectionId>> leavers_;
    std::uint64_t horizon_ = 0;
};

}  // namespace diorama::server
