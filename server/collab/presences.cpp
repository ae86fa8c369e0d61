#include "server/collab/presences.hpp"

#include "server/collab/limits.hpp"

namespace diorama::server {
namespace {

std::size_t participant_bytes(const Participant& participant) {
    const Presence& presence = participant.presence;
    return sizeof(participant) + participant.user.size() + presence.name.size() + presence.data.text.size() +
           presence.selection.size() * sizeof(NodeId);
}

}  // namespace

void Presences::set(const Actor& actor, Presence presence) {
    std::uint64_t& version = versions_[actor.connection];
    if (const auto old = entries_.find(version); old != entries_.end()) {
        if (old->second.participant.presence == presence) return;
        entries_.erase(old);
    }
    version = ++version_;
    entries_[version] = {{actor.connection, std::string{actor.user}, std::move(presence)}, actor.rights.subtree};
}

void Presences::remove(ConnectionId connection) {
    const auto version = versions_.extract(connection);
    if (!version) return;
    entries_.erase(version.mapped());
    leavers_.emplace_back(++version_, connection);
    if (leavers_.size() <= limits::remembered_leavers) return;
    horizon_ = leavers_.front().first;
    leavers_.pop_front();
}

bool Presences::has_news_for(const RosterReader& reader) const {
    return reader.heard != version_ || reader.heard_locks != guard_.locks().version();
}

protocol::Roster Presences::next(RosterReader& reader, Instant now, std::size_t bytes_max) {
    protocol::Roster roster{.whole = !reader.heard || reader.heard_leavers < horizon_};
    std::size_t bytes = 0;
    auto entry = entries_.upper_bound(roster.whole ? 0 : *reader.heard);
    for (; entry != entries_.end() && bytes < bytes_max; ++entry) {
        bytes += participant_bytes(roster.participants.emplace_back(shown_to(reader.rights, entry->second)));
    }
    for (auto leaver = leavers_.rbegin();
         !roster.whole && leaver != leavers_.rend() && leaver->first > reader.heard_leavers; ++leaver) {
        if (!versions_.contains(leaver->second)) roster.gone.push_back(leaver->second);
    }
    roster.locks = guard_.locks().list(reader.rights, now);
    reader.heard = entry == entries_.end() ? version_ : entry->first - 1;
    reader.heard_leavers = version_;
    reader.heard_locks = guard_.locks().version();
    return roster;
}

bool Presences::sees(const Rights& rights, NodeId node) {
    const auto slot = scene_.find(node);
    return slot && guard_.reaches(rights, *slot);
}

Participant Presences::shown_to(const Rights& rights, const Entry& entry) {
    Participant participant = entry.participant;
    if (!rights.confined()) return participant;
    Presence& presence = participant.presence;
    std::erase_if(presence.selection, [&](NodeId node) { return !sees(rights, node); });
    if (entry.subtree == rights.subtree || sees(rights, entry.subtree)) return participant;
    // Either could tell of what lies outside.
    presence.viewpoint.reset();
    presence.data = {};
    return participant;
}

}  // namespace diorama::server
