#include "server/mirror/mirror.hpp"

#include "server/mirror/event_copier.hpp"
#include "server/mirror/guest.hpp"

namespace diorama::server {
namespace {

/// Stands in until the owner says what the scene is. With it, the Authority keeps no records.
StoredScene unknown_scene(const std::string& name) {
    return {{name, {.clock = ClockKind::manual, .tick_rate = default_tick_rate, .in_memory = true}}};
}

protocol::Hello feed_hello(const Mirror::Source& source) {
    return {
        .version = protocol::version, .user = "relay", .scene = source.scene, .token = source.token, .read_only = true};
}

/// Clients come again, and find a new mirror.
Error start_afresh(std::string_view cause) { return make_error(Errc::unavailable, "{}; connect again", cause); }

}  // namespace

Mirror::Mirror(Source source, protocol::Epoch epoch, Metrics& metrics, Instant now)
    : SceneOwner{unknown_scene(source.scene), epoch, std::make_unique<Authority>(), metrics, now},
      dial_{std::move(source.dial)},
      copier_{authority().editor()},
      feed_{feed_hello(source),
            dial_,
            {[this](const protocol::Welcome& welcome) { return on_welcome(welcome); },
             [this](protocol::Delta delta) { return on_delta(std::move(delta)); },
             [this](const Error& cause) { close(cause); }},
            now} {}

Mirror::~Mirror() = default;

Status Mirror::on_welcome(const protocol::Welcome& welcome) {
    if (has_tree_ && welcome.identity.scene != uid()) return start_afresh("the scene was replaced by another");
    become_copy_of({{info().name, welcome.settings}, welcome.identity.scene});
    return {};
}

Status Mirror::on_delta(protocol::Delta delta) {
    const Revision since = authority().revision();
    // A new owner goes on above every revision that the last one showed, unless the store itself has lost some.
    if (delta.revision < since) return start_afresh("the scene has gone back to an earlier revision");
    DIORAMA_LET(changed, copier_.apply(delta));
    if (!std::exchange(has_tree_, true)) {
        authority().editor().index().horizon = delta.revision;
    } else if (changed && delta.revision == since) {
        return start_afresh("the scene's new owner disagrees with the last");
    }
    follow_clock(delta.revision, delta.clock.value_or(authority().clock()));
    copy_events(std::move(delta), since, authority().editor(), authority().events());
    std::erase_if(awaited_, [this](const auto& entry) {
        expect_delta(entry.first);
        return has(entry.second);
    });
    return {};
}

void Mirror::follow_clock(Revision revision, const SceneClock& clock) {
    const SceneClock before = authority().clock();
    const bool was_set = clock.time_scale != before.time_scale || clock.paused != before.paused;
    const bool was_stepped = (info().settings.clock == ClockKind::manual || clock.paused) && clock.time != before.time;
    authority().arrive_at(revision, clock, was_set || copier_.has_emitters());
    if (was_stepped) tell_clock();
}

void Mirror::deliver_through(ConnectionId guest, Revision revision) {
    if (check_reached(revision)) return expect_delta(guest);
    Revision& awaited = awaited_[guest];
    awaited = std::max(awaited, revision);
}

void Mirror::when_ready(const std::function<void(Status)>& then) {
    has_tree_ && !closed() ? then({}) : when_at({}, then);
}

void Mirror::when_at(Revision at_least, const std::function<void(Status)>& then) {
    const auto answer = [this, at_least, then] { then(closed() ? Status{*closed()} : check_reached(at_least)); };
    has(at_least) ? answer() : feed_.when_current(answer);
}

void Mirror::connect(ConnectionId id, protocol::Hello hello, std::shared_ptr<Link> link, Rights rights) {
    if (closed()) return SceneOwner::connect(id, std::move(hello), std::move(link), rights);
    guests_[id] = std::make_shared<Guest>(*this, id, std::move(hello), std::move(link), rights);
}

void Mirror::receive(ConnectionId id, protocol::Message message, InputTicket ticket) {
    if (std::holds_alternative<protocol::Received>(message)) return SceneOwner::receive(id, std::move(message));
    const auto guest = guests_.find(id);
    if (guest != guests_.end()) guest->second->take({std::move(message), std::move(ticket)});
}

void Mirror::in_turn(ConnectionId id, std::optional<protocol::Submit> batch, InputTicket ticket,
                     std::function<void(Status)> then, Revision at_least) {
    const auto guest = guests_.find(id);
    if (guest == guests_.end()) return;
    guest->second->take({batch ? protocol::Message{std::move(*batch)} : protocol::Message{}, std::move(ticket),
                         std::move(then), at_least});
}

void Mirror::disconnect(ConnectionId id) {
    guests_.erase(id);
    awaited_.erase(id);
    SceneOwner::disconnect(id);
}

std::size_t Mirror::advance(Instant now) {
    feed_.advance(now);
    return SceneOwner::advance(now);
}

std::optional<Instant> Mirror::next_wake() const {
    const auto own = SceneOwner::next_wake();
    const auto feeds = feed_.next_wake();
    return own && feeds ? std::min(own, feeds) : own ? own : feeds;
}

void Mirror::close(Error reason) {
    // The guests go first, and without a last delta: the tree may hold part of one that did not fit.
    for (const auto& [id, guest] : guests_) guest->end(reason);
    SceneOwner::close(std::move(reason));
    feed_.stop();
}

}  // namespace diorama::server
