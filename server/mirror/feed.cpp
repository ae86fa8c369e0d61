#include "server/mirror/feed.hpp"

#include <algorithm>
#include <diorama/limits.hpp>
#include <iterator>
#include <utility>

#include "server/mirror/mirror_limits.hpp"

namespace diorama::server {
namespace {

constexpr Instant::duration first_redial = std::chrono::milliseconds{20};
constexpr Instant::duration longest_redial = std::chrono::milliseconds{250};

}  // namespace

Feed::Feed(protocol::Hello hello, Dial dial, Listener listener, Instant now)
    : hello_{std::move(hello)},
      dial_{std::move(dial)},
      listener_{std::move(listener)},
      now_{now},
      dial_at_{now},
      give_up_at_{now + limits::relay_patience} {}

void Feed::when_current(std::function<void()> then) {
    if (stopped_) return then();
    waiting_next_.push_back(std::move(then));
    if (connection_.line && connection_.question == Question::none) ask();
}

void Feed::ask(std::optional<protocol::ResumePoint> resume) {
    std::ranges::move(std::exchange(waiting_next_, {}), std::back_inserter(waiting_));
    connection_.question = Question::asked;
    connection_.line->send(protocol::Subscribe{.request = 1, .encoding = Encoding::packed, .resume = resume}, {});
}

void Feed::advance(Instant now) {
    now_ = now;
    if (give_up_at_ && now >= *give_up_at_) {
        return listener_.on_lost(make_error(Errc::unavailable,
                                            "this relay has not reached the scene's owner for {} s: {}",
                                            limits::relay_patience.count(), last_cause_.message));
    }
    if (!dial_at_ || now < *dial_at_) return;
    dial_at_.reset();
    const auto take = [this](protocol::Message message, std::size_t bytes) {
        if (const auto taken = on_message(std::move(message), bytes); !taken) listener_.on_lost(taken.error());
    };
    connection_.line = dial_(hello_, {take, [this](const Error& cause) { on_end(cause); }});
    ask(position_);
}

std::optional<Instant> Feed::next_wake() const { return dial_at_ ? std::min(dial_at_, give_up_at_) : give_up_at_; }

Status Feed::on_message(protocol::Message message, std::size_t bytes) {
    if (auto* const chunk = std::get_if<protocol::Delta>(&message)) return on_chunk(std::move(*chunk), bytes);
    if (const auto* const failure = std::get_if<protocol::Failure>(&message)) return failure->error;
    if (std::holds_alternative<protocol::Subscribed>(message)) connection_.question = Question::answered;
    const auto* const welcome = std::get_if<protocol::Welcome>(&message);
    if (!welcome) return {};
    connection_.epoch = welcome->epoch;
    give_up_at_.reset();
    retry_ = {};
    return listener_.on_welcome(*welcome);
}

Status Feed::on_chunk(protocol::Delta chunk, std::size_t bytes) {
    // A chunked delta fills the owner's window.
    connection_.unacknowledged_bytes += chunk.more ? limits::window_bytes : bytes;
    DIORAMA_LET(delta, reader_.take(std::move(chunk)));
    if (!delta) return {};
    ++connection_.deltas;
    if (2 * (connection_.deltas - connection_.acknowledged) >= limits::window_deltas ||
        2 * connection_.unacknowledged_bytes >= limits::window_bytes) {
        connection_.line->send(protocol::Received{connection_.deltas}, {});
        connection_.acknowledged = connection_.deltas;
        connection_.unacknowledged_bytes = 0;
    }
    position_ = {connection_.epoch, delta->revision};
    DIORAMA_TRY(listener_.on_delta(std::move(*delta)));
    if (connection_.question == Question::answered) on_current();
    return {};
}

void Feed::on_current() {
    // The question stays open meanwhile, so that those who ask again share the next one.
    for (const auto& then : std::exchange(waiting_, {})) then();
    connection_.question = Question::none;
    if (!waiting_next_.empty()) ask();
}

void Feed::on_end(const Error& cause) {
    if (cause.code != Errc::unavailable && cause.code != Errc::timed_out) return listener_.on_lost(cause);
    last_cause_ = cause;
    connection_ = {};
    reader_.drop_chunks();
    dial_at_ = now_ + retry_;
    retry_ = std::clamp(2 * retry_, first_redial, longest_redial);
    if (!give_up_at_) give_up_at_ = now_ + limits::relay_patience;
}

void Feed::stop() {
    stopped_ = true;
    connection_ = {};
    dial_at_ = give_up_at_ = std::nullopt;
    for (auto* const waiters : {&waiting_, &waiting_next_}) {
        for (const auto& then : std::exchange(*waiters, {})) then();
    }
}

}  // namespace diorama::server
