// The Core's connections: greeting, keeping alive, losing, retrying and closing.
#include <diorama/limits.hpp>

#include "client/cpp/core.hpp"
#include "client/cpp/interpolator.hpp"
#include "client/cpp/prediction.hpp"
#include "protocol/codec/wire.hpp"

namespace diorama {

std::string_view to_string(ConnectionState state) {
    switch (state) {
        case ConnectionState::connecting: return "connecting";
        case ConnectionState::connected: return "connected";
        case ConnectionState::closed: return "closed";
    }
    return "unknown";
}

namespace client {
namespace {

using namespace protocol;

/// It goes straight to whoever made the request.
template <class T>
concept PlainAnswer = requires(T message) { message.request; };

bool may_pass(Errc code) { return code == Errc::unavailable || code == Errc::timed_out; }

/// Between half of the wait and all of it, so that a dead daemon's clients do not all come back at one instant.
/// Multiples of the golden ratio scatter consecutive ids evenly, and keep the core free of randomness.
Instant::duration spread(Instant::duration wait, ClientId client) {
    constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
    const auto share_of_256 = static_cast<int>((raw(client) * golden_ratio) >> 56U);
    return wait - wait / 2 * share_of_256 / 256;
}

/// What a request fails with when its answer will never come.
Error without_answer(const Pending& pending, const Error& cause) {
    // A write's fate is of no account once its scene is gone. An error with a field speaks of a view's root instead.
    const bool scene_is_gone = cause.code == Errc::not_found && cause.field.empty();
    if (scene_is_gone || pending.kind == Pending::Kind::question) return cause;
    if (!pending.sent) return make_error(Errc::unavailable, "it was never sent: {}", cause.message);
    return make_error(Errc::expired, "it may or may not have been applied: {}", cause.message);
}

}  // namespace

Core::Core(ClientOptions options, bool keep_frames) : options_{std::move(options)}, keep_frames_{keep_frames} {
    if (options_.optimistic && subscribes()) prediction_ = std::make_unique<Prediction>();
    if (options_.interpolate && subscribes()) interpolator_ = std::make_unique<Interpolator>();
}

Core::~Core() = default;

Status Core::usable() const {
    if (phase_ == Phase::closed && status_.reason) return *status_.reason;
    return {};
}

void Core::send(const Message& message) { frames_.push_back(encode(message)); }

std::vector<Frame> Core::take_frames(Instant now) {
    if (phase_ == Phase::open) {
        outbox_.send(frames_);
        send_presence(now);
    }
    if (!frames_.empty()) sent_at_ = now;
    return std::exchange(frames_, {});
}

void Core::on_connected(Instant now) {
    if (phase_ == Phase::closed) return;
    phase_ = Phase::greeting;
    dial_ = hang_up_ = false;
    heard_at_ = sent_at_ = now;

    Hello hello{.version = version, .user = options_.user, .scene = options_.scene, .token = options_.token};
    hello.read_only = options_.read_only;
    // A stored scene that has gone was deleted on purpose. An in-memory one may merely have ended with its daemon.
    if (!was_welcomed_ || settings().in_memory) hello.create = options_.create;
    if (was_welcomed_) hello.identity = welcome_.identity;
    send(hello);
}

void Core::on_frame(std::span<const std::uint8_t> frame, Instant now) {
    if (phase_ != Phase::greeting && phase_ != Phase::open) return;
    heard_at_ = now;
    auto decoded = decode(frame);
    if (!decoded) {
        hang_up(make_error(Errc::unavailable, "the server sent a bad frame: {}", decoded.error().message), now);
        return;
    }
    std::visit(Overloaded{
                   [&](Welcome& welcome) { handle(welcome); },
                   [&](Failure& failure) { handle(failure, now); },
                   [&](Applied& applied) { handle(std::move(applied)); },
                   [&](Refused& refused) { answer(refused.sequence, std::move(refused.error)); },
                   [&](Durable& durable) {
                       stream_.durable = std::max(stream_.durable, durable.sequence);
                       settle_durable();
                   },
                   [&](Subscribed& subscribed) { handle(std::move(subscribed)); },
                   [&](Delta& chunk) { handle(std::move(chunk), frame, now); },
                   [&](Roster& roster) { handle(std::move(roster)); },
                   // The rest are plain answers, heartbeats, or messages from a later version.
                   [&]<class Other>(Other& other) {
                       if constexpr (PlainAnswer<Other>) {
                           const Ticket ticket = other.request;
                           answer(ticket, std::move(decoded));
                       }
                   },
               },
               *decoded);
    release_held();
}

void Core::handle(const Welcome& welcome) {
    if (phase_ != Phase::greeting) return;
    if (welcome.version == 0 || welcome.version > version) {
        close(make_error(Errc::unsupported, "the server chose protocol version {}, and this client speaks up to {}",
                         welcome.version, version));
        return;
    }
    if (!was_welcomed_ || welcome.identity != welcome_.identity) become_known(welcome);
    phase_ = Phase::open;
    welcome_ = welcome;
    was_welcomed_ = true;
    if (interpolator_) set_pace();
    // Their answers then come before the first delta, which may already hold some of them.
    if (prediction_) outbox_.send_batches_ahead(frames_);
    if (subscribes()) {
        subscribe();
    } else {
        become_connected();
    }
    restart_watches();
    rejoin_roster();
}

void Core::become_known(const Welcome& welcome) {
    ids_.clear();
    ids_.add(welcome.ids);
    if (!was_welcomed_) return;

    const bool replaced = welcome.identity.scene != welcome_.identity.scene;
    const Error forgotten{Errc::expired, replaced ? "the scene was replaced by another of the same name"
                                                  : "the server has forgotten this client, and its batches' fate"};
    // The unsent ones too: they may build on those before them, or use ids that are no longer this client's.
    const auto writes = [](const Pending& pending) { return pending.kind != Pending::Kind::question; };
    for (auto& pending : outbox_.take_if(writes)) fail(std::move(pending), forgotten);
    if (replaced) {
        baseline_.reset();
        events_missed_ = true;
    }
}

void Core::become_connected() {
    was_connected_ = true;
    retry_ = first_retry;
    status_ = {ConnectionState::connected};
    notices_.emplace_back(status_);
}

void Core::handle(const Failure& failure, Instant now) {
    if (failure.request != 0 && failure.request != stream_.subscription) {
        answer(failure.request, failure.error);
    } else if (may_pass(failure.error.code)) {
        hang_up(failure.error, now);
    } else {
        close(failure.error);
    }
}

void Core::hang_up(const Error& cause, Instant now) {
    on_disconnected(cause, now);
    hang_up_ = true;
}

void Core::on_disconnected(const Error& cause, Instant now) {
    if (phase_ == Phase::closed || phase_ == Phase::waiting) return;
    const bool turned_away = cause.code == Errc::unauthorized || cause.code == Errc::forbidden;
    if (!was_connected_ || !options_.reconnect || turned_away) {
        close(cause);
        return;
    }
    phase_ = Phase::waiting;
    dial_at_ = now + spread(retry_, welcome_.identity.client);
    retry_ = std::min(retry_ * 2, longest_retry);
    frames_.clear();
    stream_ = {};
    replica_.drop_chunks();
    if (prediction_) prediction_->on_disconnected();
    lose_leases(cause, [](NodeId) { return true; });
    lose_unanswered(cause);

    const bool news = status_.state == ConnectionState::connected;
    status_ = {ConnectionState::connecting, cause};
    if (news) notices_.emplace_back(status_);
}

void Core::lose_unanswered(const Error& cause) {
    // A crash may undo a batch that is not durable, so its Applied counts only when it comes again.
    std::erase_if(held_, [&](const Held& held) { return outbox_.find(held.batch) != nullptr; });
    // A crash may also lose the revisions that the rest wait for. The next delta is newer than them all.
    for (auto& held : held_) {
        held.revision = {};
        if (held.deltas != 0) held.deltas = deltas_ + 1;
    }
    const auto unrepeatable = [after_dropped_render = false](const Pending& pending) mutable {
        const bool transient = pending.kind == Pending::Kind::transient_batch;
        // The ticket after a batch in a Render waits for its pictures, and so goes with it.
        const bool orphaned = std::exchange(after_dropped_render, transient && pending.in_render && !pending.sent);
        return transient || orphaned || (pending.kind == Pending::Kind::order && pending.sent);
    };
    for (auto& pending : outbox_.take_if(unrepeatable)) {
        const auto error = without_answer(pending, cause);
        fail(std::move(pending), error);
    }
    outbox_.rewind();
    release_held();
}

void Core::close(const Error& reason) {
    if (phase_ == Phase::closed) return;
    phase_ = Phase::closed;
    status_ = {ConnectionState::closed, reason};
    dial_ = false;
    hang_up_ = true;
    frames_.clear();
    lose_leases(reason, [](NodeId) { return true; });
    for (auto& pending : outbox_.take_if([](const Pending&) { return true; })) {
        const auto error = without_answer(pending, reason);
        fail(std::move(pending), error);
    }
    while (!watches_.empty()) tell_watch(watches_.begin()->first, reason);
    release_held();
    notices_.emplace_back(status_);
}

void Core::advance(Instant now) {
    keep_leases(now);
    const auto due = next_link_wake();
    if (!due || now < *due) return;
    if (phase_ == Phase::waiting) {
        phase_ = Phase::dialing;
        dial_ = true;
        dial_at_ = now;
    } else if (phase_ == Phase::dialing) {
        hang_up(make_error(Errc::unavailable, "cannot connect: no answer in {} s", limits::handshake_time.count()),
                now);
    } else if (now - heard_at_ >= limits::silence_time) {
        hang_up(make_error(Errc::unavailable, "the server was silent for {} s", limits::silence_time.count()), now);
    } else if (stream_.acknowledged < stream_.deltas) {
        acknowledge();
    } else {
        send(Heartbeat{});
    }
}

std::optional<Instant> Core::next_wake() const {
    auto due = next_link_wake();
    if (!due || phase_ != Phase::open) return due;
    if (presence_unsent_) due = std::min(*due, next_presence_at_);
    return std::min(*due, next_lease_wake().value_or(*due));
}

std::optional<Instant> Core::next_link_wake() const {
    switch (phase_) {
        case Phase::waiting: return dial_at_;
        case Phase::dialing: return dial_at_ + limits::handshake_time;
        case Phase::greeting:
        case Phase::open: return std::min(heard_at_ + limits::silence_time, sent_at_ + limits::heartbeat_interval);
        case Phase::closed: break;
    }
    return std::nullopt;
}

}  // namespace client
}  // namespace diorama
