// The part of SceneOwner that serves presence and locks.

#include "protocol/edit/checks.hpp"
#include "server/collab/limits.hpp"
#include "server/owner/peer.hpp"

namespace diorama::server {
namespace {

constexpr auto roster_interval =
    std::chrono::duration_cast<Instant::duration>(std::chrono::duration<double>{1 / limits::roster_rate_hz});

}  // namespace

void SceneOwner::revoke(TokenId token) {
    if (closed_ || token == TokenId{}) return;
    for (auto& [id, peer] : peers_) {
        if (peer->rights.token == token) fail(*peer, {Errc::unauthorized, "the token has been revoked"});
    }
    authority_->cancel_work_of(token);
}

protocol::Roster SceneOwner::roster(const Rights& rights) {
    RosterReader reader{rights};
    return room_->presences.next(reader, now_, SIZE_MAX);
}

ClipChanges SceneOwner::clips(const Rights& rights) {
    ClipChanges clips = authority_->scheduler().whole_clips();
    std::erase_if(clips.added, [&](const Shared<Clip>& clip) {
        const auto owner = authority_->scene().find(clip->node);
        return !owner || !authority_->collaboration().guard.reaches(rights, *owner);
    });
    return clips;
}

Result<Lock> SceneOwner::break_lock(const NodeRef& node, const Rights& rights) {
    return room_->locks.release({.rights = rights}, node, true, now_);
}

void SceneOwner::handle(Peer& peer, const protocol::SetPresence& request) {
    if (!request.presence) return room_->presences.remove(peer.id);
    if (auto valid = protocol::check_presence(*request.presence); !valid) {
        return fail(peer, std::move(valid).error().in_field("presence"));
    }
    room_->presences.set(peer.actor(), *request.presence);
}

void SceneOwner::handle(Peer& peer, const protocol::NextRoster& /*request*/) {
    room_->newly_asked |= room_->askers.insert(peer.id).second;
}

void SceneOwner::handle(Peer& peer, const protocol::TakeLock& request) {
    auto lock = request.renew ? room_->locks.renew(peer.actor(), request.node, request.seconds, now_)
                              : room_->locks.take(peer.actor(), request.node, request.seconds, now_);
    if (!lock) return reply_now(peer, protocol::Failure{request.request, std::move(lock).error()});
    reply_now(peer, protocol::LockTaken{request.request, std::move(*lock)});
}

void SceneOwner::handle(Peer& peer, const protocol::ReleaseLock& request) {
    auto lock = room_->locks.release(peer.actor(), request.node, request.force, now_);
    if (!lock) return reply_now(peer, protocol::Failure{request.request, std::move(lock).error()});
    reply_now(peer, protocol::Done{request.request, authority_->revision()});
}

void SceneOwner::leave(Peer& peer) {
    room_->askers.erase(peer.id);
    room_->presences.remove(peer.id);
    room_->locks.release_all(peer.id);
    authority_->collaboration().ties.abandon(peer.id);
}

void SceneOwner::send_rosters() {
    const std::pair versions{room_->presences.version(), room_->locks.version()};
    const bool changed = std::exchange(room_->versions_seen, versions) != versions;
    if (!std::exchange(room_->newly_asked, false) && !changed && now_ < room_->next_due.value_or(Instant::max()))
        return;
    room_->next_due.reset();
    std::erase_if(room_->askers, [&](ConnectionId id) {
        Peer& peer = *peers_.at(id);
        if (!room_->presences.has_news_for(peer.roster)) return false;
        if (now_ < peer.next_roster) {
            room_->next_due = std::min(peer.next_roster, room_->next_due.value_or(Instant::max()));
            return false;
        }
        peer.next_roster = now_ + roster_interval;
        reply_now(peer, room_->presences.next(peer.roster, now_, limits::roster_bytes));
        return true;
    });
}

std::optional<Instant> SceneOwner::next_collaboration_wake() const {
    const auto expiry = room_->locks.next_expiry();
    return expiry && room_->next_due ? std::min(expiry, room_->next_due) : expiry ? expiry : room_->next_due;
}

}  // namespace diorama::server
