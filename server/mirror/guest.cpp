#include "server/mirror/guest.hpp"

#include <algorithm>
#include <diorama/limits.hpp>

#include "protocol/codec/wire.hpp"

namespace diorama::server {
namespace {

/// Added to a viewer's connection id, so that it is none that an owner gives.
constexpr std::uint64_t viewer_connections = std::uint64_t{1} << 52U;

template <class... Kinds>
bool is_one_of(const protocol::Message& message) {
    return (std::holds_alternative<Kinds>(message) || ...);
}

bool needs_owner(const protocol::Message& message) {
    using namespace protocol;
    return is_one_of<Submit, ReserveIds, Step, TakeLock, ReleaseLock, SetPresence, NextRoster, ImportModel,
                     ExportModel>(message);
}

}  // namespace

Mirror::Guest::Guest(Mirror& mirror, ConnectionId id, protocol::Hello hello, std::shared_ptr<Link> link,
                     const Rights& rights)
    : mirror_{mirror},
      id_{id},
      hello_{std::move(hello)},
      rights_{rights},
      link_{std::move(link)},
      gate_{std::make_shared<DeltaGate>(link_)} {
    hello_.create.reset();
    mirror_.admit(id_, gate_, rights_);
    is_viewer() ? welcome_viewer() : static_cast<void>(line());
}

// Only the owner gives out identities. With none, a viewer cannot pass for one of its clients after a reconnect.
void Mirror::Guest::welcome_viewer() {
    hello_.identity.reset();
    known_as_ = ConnectionId{viewer_connections | raw(id_)};
    send(protocol::Welcome{.version = protocol::version,
                           .identity = {.scene = mirror_.uid()},
                           .epoch = mirror_.epoch(),
                           .settings = mirror_.info().settings,
                           .window_deltas = limits::window_deltas,
                           .window_bytes = limits::window_bytes,
                           .connection = *known_as_,
                           .user = hello_.user,
                           .role = rights_.role,
                           .subtree = rights_.subtree});
}

void Mirror::Guest::send(const protocol::Message& message) { link_->send({protocol::encode(message)}); }

void Mirror::Guest::end(const Error& cause) {
    if (!link_) return;
    send(protocol::Failure{0, cause});
    std::exchange(link_, nullptr)->close();
    line_.reset();
    turns_.clear();
    mirror_.SceneOwner::disconnect(id_);
}

void Mirror::Guest::take(Turn turn) {
    if (!link_) return;
    turns_.push_back(std::move(turn));
    proceed();
}

void Mirror::Guest::proceed() {
    while (!turns_.empty() && !catching_up_) {
        Turn& turn = turns_.front();
        if (needs_owner(turn.message)) {
            pass_on(turn);
            if (!turn.then) turns_.pop_front();
            continue;
        }
        if (awaits_owner()) return;
        if (turn.follows_batch && last_batch_) turn.at_least = std::max(turn.at_least, *last_batch_);
        if (turn.caught_up || mirror_.has(turn.at_least) || (turn.follows_batch && !last_batch_)) {
            Turn due = std::move(turn);
            turns_.pop_front();
            serve(std::move(due));
            continue;
        }
        catching_up_ = true;
        when_current([this] {
            catching_up_ = false;
            turns_.front().caught_up = true;
        });
    }
}

void Mirror::Guest::when_current(std::function<void()> then) {
    mirror_.feed_.when_current([weak = weak_from_this(), then = std::move(then)] {
        const auto self = weak.lock();
        if (!self || !self->link_) return;
        then();
        self->proceed();
    });
}

void Mirror::Guest::pass_on(Turn& turn) {
    const protocol::Message message = std::exchange(turn.message, {});
    if (const auto* const submit = std::get_if<protocol::Submit>(&message)) {
        turn.follows_batch = true;
        if (is_viewer()) {
            last_batch_ = mirror_.authority().check_writer(rights_).error();
            return send(protocol::Refused{submit->sequence, last_batch_.error()});
        }
        gate_->on_passed_on();
    }
    if (const auto* const step = std::get_if<protocol::Step>(&message)) steps_.insert(step->request);
    line().send(message, turn.ticket);
}

void Mirror::Guest::serve(Turn turn) {
    if (!turn.then) return mirror_.SceneOwner::receive(id_, std::move(turn.message));
    if (turn.follows_batch) {
        if (!last_batch_) return turn.then(last_batch_.error());
        if (*last_batch_ != mirror_.authority().revision()) return turn.then(moved_on_from(*last_batch_));
    }
    mirror_.SceneOwner::in_turn(id_, std::nullopt, {}, std::move(turn.then), turn.at_least);
}

Line& Mirror::Guest::line() {
    const auto on_message = [this](protocol::Message message, std::size_t /*bytes*/) {
        std::visit(
            [&](auto& body) {
                if constexpr (requires { this->on_answer(std::move(body)); }) {
                    this->on_answer(std::move(body));
                } else {
                    this->send(message);
                }
            },
            message);
        proceed();
    };
    // Its locks, presence and unanswered batches went with the line. The client knows how to get them back.
    if (!line_) line_ = mirror_.dial_(hello_, {on_message, [this](const Error& cause) { end(cause); }});
    return *line_;
}

void Mirror::Guest::on_answer(protocol::Welcome welcome) {
    if (welcome.identity.scene != mirror_.uid()) return end({Errc::unavailable, "the scene was replaced by another"});
    id_at_owner_ = welcome.connection;
    if (known_as_) return;
    known_as_ = welcome.connection;
    welcome.epoch = mirror_.epoch();
    send(welcome);
}

void Mirror::Guest::on_answer(const protocol::Applied& applied) {
    send(applied);
    gate_->on_answered();
    last_batch_ = applied.receipt.revision;
    mirror_.deliver_through(id_, applied.receipt.revision);
}

void Mirror::Guest::on_answer(const protocol::Refused& refused) {
    send(refused);
    gate_->on_answered();
    last_batch_ = refused.error;
}

void Mirror::Guest::on_answer(const protocol::Done& done) {
    if (!steps_.contains(done.request)) return send(done);
    // A step may move only the clock, so the revision does not show whether the mirror has it.
    when_current([this, done] {
        if (const auto step = steps_.find(done.request); step != steps_.end()) steps_.erase(step);
        mirror_.expect_delta(id_);
        send(done);
    });
}

void Mirror::Guest::on_answer(const protocol::Failure& failure) {
    if (const auto step = steps_.find(failure.request); step != steps_.end()) steps_.erase(step);
    send(failure);
}

void Mirror::Guest::on_answer(protocol::Roster roster) {
    for (Participant& participant : roster.participants) {
        if (participant.connection == id_at_owner_) participant.connection = *known_as_;
    }
    std::ranges::replace(roster.gone, id_at_owner_, *known_as_);
    send(std::move(roster));
}

}  // namespace diorama::server
