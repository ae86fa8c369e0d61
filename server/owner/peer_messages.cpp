// The part of SceneOwner that talks with its peers.

#include <diorama/limits.hpp>

#include "protocol/codec/wire.hpp"
#include "server/owner/confined_view.hpp"
#include "server/owner/peer.hpp"

namespace diorama::server {
namespace {

using protocol::Failure;
using protocol::Message;

Error no_identity() {
    return {Errc::unavailable, "the store could not be written when this client connected; connect again"};
}

/// A client belongs to the token that it first came with. One with no row has neither answers nor ids to take.
bool may_claim(const ClientTable& clients, ClientId client, const Rights& rights) {
    const auto owner = clients.token_of(client);
    return owner ? *owner == rights.token : rights.token == TokenId{} || rights.role < Role::editor;
}

}  // namespace

Error moved_on_from(Revision batch) {
    return make_error(Errc::expired, "the batch was applied as revision {}, and the scene has moved on", raw(batch));
}

void SceneOwner::connect(ConnectionId id, protocol::Hello hello, std::shared_ptr<Link> link, Rights rights) {
    Peer& peer = *(peers_[id] = std::make_unique<Peer>(Peer{id, std::move(link), rights}));
    if (closed_) return fail(peer, *closed_);
    peer.waiting.push_back({std::move(hello)});
    serve_waiting(peer);
}

void SceneOwner::admit(ConnectionId id, std::shared_ptr<Link> link, Rights rights) {
    peers_[id] = std::make_unique<Peer>(Peer{id, std::move(link), rights});
}

void SceneOwner::expect_delta(ConnectionId id) {
    const auto peer = peers_.find(id);
    if (peer == peers_.end() || !peer->second->subscriber.active()) return;
    peer->second->subscriber.expect_delta();
    flush_wanted_ = true;
}

void SceneOwner::disconnect(ConnectionId id) {
    const auto peer = peers_.find(id);
    if (peer == peers_.end()) return;
    if (const auto client = peer->second->client) {
        authority_->clients().disconnect(*client);
        const auto latest = room_->latest.find(*client);
        if (latest != room_->latest.end() && latest->second == id) room_->latest.erase(latest);
    }
    if (peer->second->subscriber.active()) --subscribers_;
    leave(*peer->second);
    peers_.erase(peer);
    flush_wanted_ |= slowest_.has_value();
}

void SceneOwner::receive(ConnectionId id, Message message, InputTicket ticket) {
    const auto found = peers_.find(id);
    if (found == peers_.end() || !found->second->link) return;
    Peer& peer = *found->second;
    // An acknowledgement passes waiting writes, so that a slow disk does not stop a writer's own view.
    if (std::holds_alternative<protocol::Received>(message) || (peer.waiting.empty() && !must_wait(message))) {
        return dispatch(peer, message);
    }
    peer.waiting.push_back({std::move(message), std::move(ticket)});
}

void SceneOwner::in_turn(ConnectionId id, std::optional<protocol::Submit> batch, InputTicket ticket,
                         std::function<void(Status)> then, Revision at_least) {
    const auto found = peers_.find(id);
    if (found == peers_.end() || !found->second->link) return;
    found->second->waiting.push_back(
        {batch ? Message{std::move(*batch)} : Message{}, std::move(ticket), std::move(then), at_least});
    serve_waiting(*found->second);
}

Status SceneOwner::take_turn(Peer& peer, const Message& message, Revision at_least) {
    const auto* submit = std::get_if<protocol::Submit>(&message);
    if (!submit) return check_reached(at_least);
    DIORAMA_LET(revision, handle(peer, *submit));
    return revision == authority_->revision() ? check_reached(at_least) : moved_on_from(revision);
}

bool SceneOwner::must_wait(const Message& message) const {
    if (!must_wait() && authority_->counters().covers_client()) return false;
    if (closed_ || journal_.failure) return false;
    return std::visit(
        Overloaded{
            [&](const protocol::Hello&) { return !authority_->counters().covers_client() && !all_durable(); },
            [&](const protocol::Submit& submit) { return submit.transient ? !authority_->can_advance() : must_wait(); },
            [&](const protocol::ReserveIds&) { return must_wait(); },
            [&](const protocol::Step&) { return must_wait(); }, [](const auto&) { return false; }},
        message);
}

void SceneOwner::serve_waiting(Peer& peer) {
    while (peer.link && !peer.waiting.empty() && !must_wait(peer.waiting.front().message)) {
        const auto next = std::move(peer.waiting.front());
        peer.waiting.pop_front();
        next.then ? next.then(take_turn(peer, next.message, next.at_least)) : dispatch(peer, next.message);
    }
    // It joined while no identity could be reserved. Its reconnect will get one.
    if (peer.client == ClientId{} && authority_->counters().covers_client()) fail(peer, no_identity());
}

void SceneOwner::dispatch(Peer& peer, const Message& message) {
    std::visit(
        [&](const auto& body) {
            if constexpr (requires { this->handle(peer, body); }) {
                static_cast<void>(this->handle(peer, body));
            } else {
                fail(peer, {Errc::malformed, "that message is not one that a client sends to a scene"});
            }
        },
        message);
}

void SceneOwner::handle(Peer& peer, const protocol::Hello& hello) {
    if (peer.client) return fail(peer, {Errc::malformed, "a connection has only one Hello"});
    ClientTable& clients = authority_->clients();
    const auto& claim = hello.identity;
    const bool returning = claim && claim->scene == uid() && authority_->counters().was_issued(claim->client) &&
                           clients.remembers(claim->client) && may_claim(clients, claim->client, peer.rights);
    const ClientId client = returning ? claim->client : authority_->admit_client(peer.rights);
    clients.connect(client);
    peer.client = client;
    peer.user = hello.user;
    // A client that returns has lost its last connection, though a silent link may hide that for a long time yet.
    if (const ConnectionId last = std::exchange(room_->latest[client], peer.id); returning && last != ConnectionId{}) {
        const auto lost = peers_.find(last);
        if (lost != peers_.end() && lost->second->rights.token == peer.rights.token) {
            fail(*lost->second, {Errc::unavailable, "the client has connected again"});
        }
    }
    const std::uint32_t window_deltas = authority_->remembered().window_deltas;
    peer.subscriber.set_window(window_deltas);
    reply(peer, protocol::Welcome{protocol::version,
                                  {uid(), client},
                                  epoch_,
                                  info().settings,
                                  ClientTable::first_ids(client),
                                  window_deltas,
                                  limits::window_bytes,
                                  peer.id,
                                  peer.user,
                                  peer.rights.role,
                                  peer.rights.subtree});
}

Result<Receipt> SceneOwner::answer(const Peer& peer, const protocol::Submit& submit) {
    if (submit.sequence == 0) return invalid_field("sequence", "must be 1 or more");
    if (!submit.transient) {
        if (auto earlier = authority_->clients().earlier_answer(*peer.client, submit.sequence)) {
            metrics_.batches_repeated.add();
            return earlier->receipt ? Result<Receipt>{std::move(*earlier->receipt)} : std::move(*earlier->error);
        }
    }
    if (!submit.transient || journal_.failure) DIORAMA_TRY(writable());
    if (peer.client == ClientId{}) return no_identity();
    return run_batch(submit.commands, {peer.user, *peer.client, submit.sequence, submit.settled, submit.transient,
                                       peer.rights, submit.gesture, peer.id});
}

Result<Revision> SceneOwner::handle(Peer& peer, const protocol::Submit& submit) {
    auto receipt = answer(peer, submit);
    if (!receipt) {
        reply(peer, protocol::Refused{submit.sequence, receipt.error()});
        return receipt.error();
    }
    const Revision revision = receipt->revision;
    peer.subscriber.expect_delta();
    reply(peer, protocol::Applied{submit.sequence, std::move(*receipt)});
    if (!submit.transient) peer.unsynced.push_back({authority_->record_count(), submit.sequence});
    acknowledge_durable(peer);
    return revision;
}

void SceneOwner::handle(Peer& peer, const protocol::ReserveIds& request) {
    for (const Status& possible : {authority_->check_writer(peer.rights), writable()}) {
        if (!possible) return reply_now(peer, Failure{request.request, possible.error()});
    }
    auto ids = peer.client == ClientId{} ? no_identity() : authority_->reserve_ids(*peer.client, request.count);
    if (!ids) return reply_now(peer, Failure{request.request, std::move(ids).error()});
    reply_when_durable(peer, request.request, protocol::IdsReserved{request.request, *ids});
}

void SceneOwner::handle(Peer& peer, const protocol::Subscribe& request) {
    const auto delivery = Delivery::asked_by(request);
    auto view = delivery ? resolve_view(authority_->scene(), request, peer.rights) : delivery.error();
    if (!view) return reply_now(peer, Failure{request.request, std::move(view).error()});

    if (const auto& point = request.resume; point && point->epoch == epoch_ &&
                                            point->revision <= authority_->revision() &&
                                            may_resume(authority_->editor(), request, peer.rights)) {
        peer.subscriber.resume_from({*view, point->revision});
        metrics_.resumes.add();
    } else if (point) {
        peer.subscriber.start_over();
    }
    reply_now(peer, protocol::Subscribed{request.request, view->whole() ? std::vector<NodeId>{} : view->roots});
    if (!peer.subscriber.active()) ++subscribers_;
    peer.subscriber.watch(std::move(*view), *delivery);
    flush_now_ = true;
}

void SceneOwner::handle(Peer& peer, const protocol::Received& received) {
    const bool was_open = peer.subscriber.window_open();
    if (const auto status = peer.subscriber.on_received(received.deltas); !status) return fail(peer, status.error());
    if (!was_open && peer.subscriber.behind(authority_->revision())) flush_wanted_ = true;
}

void SceneOwner::handle(Peer& peer, const protocol::Sync& request) {
    peer.subscriber.expect_delta();
    reply(peer, protocol::Done{request.request, authority_->revision()});
    flush_now_ = true;
}

void SceneOwner::handle(Peer& peer, const protocol::Step& request) {
    const auto possible = writable();
    auto receipt = possible ? run_step(request, peer.rights) : possible.error();
    if (!receipt) return reply_now(peer, Failure{request.request, std::move(receipt).error()});
    peer.subscriber.expect_delta();
    flush_now_ = true;
    reply_when_durable(peer, request.request, protocol::Done{request.request, receipt->revision});
}

void SceneOwner::reply(Peer& peer, const Message& message) {
    if (!peer.subscriber.active()) return reply_now(peer, message);
    peer.replies.emplace_back(protocol::encode(message));
    flush_wanted_ = true;
}

void SceneOwner::reply_now(Peer& peer, const Message& message) {
    peer.replies.emplace_back(protocol::encode(message));
    send_replies(peer);
}

void SceneOwner::reply_when_durable(const Peer& peer, std::uint64_t request, Message message) {
    after_records([this, id = peer.id, request, message = std::move(message)](const Status& stored) {
        const auto found = peers_.find(id);
        if (found != peers_.end()) reply_now(*found->second, stored ? message : Failure{request, stored.error()});
    });
}

void SceneOwner::acknowledge_durable(Peer& peer) {
    std::uint64_t sequence = 0;
    for (; !peer.unsynced.empty() && peer.unsynced.front().records <= journal_.durable_records;
         peer.unsynced.pop_front()) {
        sequence = std::max(sequence, peer.unsynced.front().sequence);
    }
    if (sequence == 0) return;
    // It must not pass the Applied that it speaks of, but it need not wait for a tick of its own.
    const bool alone = peer.replies.empty();
    peer.replies.emplace_back(protocol::encode(protocol::Durable{sequence}));
    if (alone) send_replies(peer);
}

void SceneOwner::send_replies(Peer& peer) {
    if (peer.replies.empty()) return;
    auto outputs = std::exchange(peer.replies, {});
    if (peer.link) peer.link->send(std::move(outputs));
}

void SceneOwner::fail(Peer& peer, const Error& error) {
    if (!peer.link) return;
    reply_now(peer, Failure{0, error});
    std::exchange(peer.link, nullptr)->close();
    peer.waiting.clear();
    leave(peer);
}

}  // namespace diorama::server
