// The Core's presence, and its copy of the roster. Both belong to a connection, so each new one starts them again.
#include <diorama/limits.hpp>

#include "client/cpp/core.hpp"
#include "protocol/edit/checks.hpp"

namespace diorama::client {

Membership Core::membership() const { return {welcome_.connection, welcome_.user, welcome_.role, welcome_.subtree}; }

Status Core::set_presence(std::optional<Presence> presence) {
    DIORAMA_TRY(has_scene());
    // The server would end the connection, and each one after it.
    if (presence) DIORAMA_TRY(protocol::check_presence(*presence));
    presence_unsent_ |= presence != presence_;
    presence_ = std::move(presence);
    return {};
}

void Core::send_presence(Instant now) {
    if (!presence_unsent_ || now < next_presence_at_) return;
    send(protocol::SetPresence{presence_});
    presence_unsent_ = false;
    // The others are told no more often than this.
    next_presence_at_ = now + from_seconds(1 / limits::roster_rate_hz);
}

Status Core::follow_roster() {
    DIORAMA_TRY(has_scene());
    if (!std::exchange(follows_roster_, true) && phase_ == Phase::open) send(protocol::NextRoster{});
    return {};
}

void Core::rejoin_roster() {
    presence_unsent_ = presence_.has_value();
    next_presence_at_ = {};
    // Before the request, so that the first roster has this client in it.
    send_presence(heard_at_);
    if (follows_roster_) send(protocol::NextRoster{});
}

void Core::handle(protocol::Roster news) {
    if (phase_ != Phase::open) return;
    auto roster = roster_ && !news.whole ? *roster_ : SceneRoster{};
    auto& participants = roster.participants;
    for (const auto& participant : news.participants) news.gone.push_back(participant.connection);
    std::ranges::sort(news.gone);
    std::erase_if(participants,
                  [&](const Participant& known) { return std::ranges::binary_search(news.gone, known.connection); });
    std::ranges::move(news.participants, std::back_inserter(participants));
    std::ranges::sort(participants, {}, &Participant::connection);
    roster.locks = std::move(news.locks);

    check_leases(roster.locks);
    roster_ = std::make_shared<const SceneRoster>(std::move(roster));
    notices_.emplace_back(roster_);
    send(protocol::NextRoster{});
}

}  // namespace diorama::client
