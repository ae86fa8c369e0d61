// The Core's delta stream, and the answers that wait for it.
#include "client/cpp/core.hpp"
#include "client/cpp/prediction.hpp"

namespace diorama::client {
namespace {

using namespace protocol;

Frame copy_of(std::span<const std::uint8_t> frame) {
    const auto bytes = std::make_shared<const std::vector<std::uint8_t>>(frame.begin(), frame.end());
    return {bytes, *bytes};
}

}  // namespace

Subscribe Core::subscription(Ticket request, ViewRoots roots) const {
    return {.request = request,
            .roots = std::move(roots),
            .encoding = options_.encoding,
            .rate = options_.rate,
            .compress = options_.compress.value_or(false)};
}

void Core::subscribe() {
    stream_.subscription = outbox_.spend_ticket();
    Subscribe request = subscription(stream_.subscription, options_.view);
    if (baseline_) {
        // By id, because the names may since have come to mean other nodes, or none.
        request.roots.assign(baseline_->roots.begin(), baseline_->roots.end());
        request.resume = ResumePoint{baseline_->epoch, replica_.revision()};
    }
    send(request);
}

void Core::handle(Subscribed subscribed) {
    stream_.roots = std::move(subscribed.roots);
    // A view change stays in the outbox until its delta is here, so that a lost connection repeats it.
    if (subscribed.request != stream_.subscription) stream_.view_changes.push_back(subscribed.request);
}

void Core::handle(Delta chunk, std::span<const std::uint8_t> frame, Instant now) {
    stream_.unacknowledged_bytes += frame.size();
    if (keep_frames_) stream_.kept_chunks.push_back(copy_of(frame));

    if (prediction_) prediction_->lift();
    // A prediction holds on to the replica's scene, which a snapshot that is not reported may replace.
    const bool report = report_changes_ || interpolator_ || (prediction_ && chunk.snapshot);
    auto taken = replica_.take(std::move(chunk), report);
    if (!taken) {
        if (prediction_) prediction_->forget_scene();
        if (baseline_) baseline_->epoch = {};
        events_missed_ = true;
        hang_up(make_error(Errc::damaged, "the replica was emptied, because a delta did not fit it: {}",
                           taken.error().message),
                now);
    } else if (auto& update = *taken) {
        finish_delta(std::move(*update));
    } else {
        stream_.chunked = true;
    }
}

void Core::finish_delta(Update update) {
    ++deltas_;
    ++stream_.deltas;
    if (auto roots = std::exchange(stream_.roots, std::nullopt)) baseline_ = {std::move(*roots), welcome_.epoch};
    if (std::exchange(stream_.chunked, false) ||
        2 * (stream_.deltas - stream_.acknowledged) >= welcome_.window_deltas ||
        2 * stream_.unacknowledged_bytes >= welcome_.window_bytes) {
        acknowledge();
    }

    follow_delta(update, update.snapshot || stream_.deltas == 1);
    update.events_missed |= std::exchange(events_missed_, false);
    update.frames = std::exchange(stream_.kept_chunks, {});
    notices_.emplace_back(std::move(update));
    if (status_.state == ConnectionState::connecting) become_connected();
    for (const auto ticket : std::exchange(stream_.view_changes, {})) answer(ticket, Message{Subscribed{ticket}});
}

void Core::acknowledge() {
    send(Received{stream_.deltas});
    stream_.acknowledged = stream_.deltas;
    stream_.unacknowledged_bytes = 0;
}

void Core::hold(Revision revision, Reply<Status> release, Ticket batch) {
    Held held{.batch = batch, .release = std::move(release)};
    if (subscribes()) {
        held.revision = revision;
        // The replica's revision says nothing of this connection's scene until its first delta.
        held.deltas = deltas_ - stream_.deltas + 1;
    }
    held_.push_back(std::move(held));
}

void Core::release_held() {
    for (; !held_.empty(); held_.pop_front()) {
        auto& held = held_.front();
        const bool shown = deltas_ >= held.deltas && replica_.revision() >= held.revision;
        if (!shown && phase_ != Phase::closed) return;
        notices_.emplace_back(
            [release = std::move(held.release), outcome = shown ? Status{} : usable()] { release(outcome); });
    }
}

}  // namespace diorama::client
