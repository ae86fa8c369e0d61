#include "server/stream/publisher.hpp"

#include <diorama/limits.hpp>

#include "server/stream/planner.hpp"

namespace diorama::server {

void Subscriber::watch(View view) {
    view_ = std::move(view);
    forced_ = true;
}

void Subscriber::start_over() {
    baseline_.reset();
    lost_events_ = true;
}

Status Subscriber::on_received(std::uint64_t deltas) {
    if (deltas > received_ + in_flight_.size()) {
        return make_error(Errc::malformed, "{} deltas are acknowledged, and {} were sent", deltas,
                          received_ + in_flight_.size());
    }
    for (; received_ < deltas; ++received_) {
        in_flight_bytes_ -= in_flight_.front();
        in_flight_.pop_front();
    }
    return {};
}

bool Subscriber::window_open() const {
    return in_flight_.size() < limits::window_deltas && in_flight_bytes_ < limits::window_bytes;
}

bool Subscriber::behind(Revision head) const {
    return active() && (forced_ || expected_ || !baseline_ || baseline_->revision < head);
}

std::optional<Revision> Subscriber::revision() const {
    return active() && baseline_ ? std::optional{baseline_->revision} : std::nullopt;
}

std::optional<Output> Publisher::delta_for(Subscriber& subscriber) {
    if (!subscriber.behind(moment_.revision)) return std::nullopt;
    if (!subscriber.window_open()) {
        // Waiting loses nothing: the next delta covers every revision skipped meanwhile.
        subscriber.held_back_ = true;
        return std::nullopt;
    }
    const Key key{subscriber.baseline_, *subscriber.view_, subscriber.lost_events_};
    auto known = encoded_.find(key);
    if (known == encoded_.end()) known = encoded_.emplace(key, encode(key)).first;
    const EncodedDelta& delta = known->second;

    const bool wanted = !delta.empty || wants_empty_delta(subscriber);
    if (wanted && is_snapshot(key)) metrics_.snapshots_sent.add();
    if (wanted && subscriber.held_back_) metrics_.catch_ups.add();
    subscriber.baseline_ = Baseline{key.to, moment_.revision};
    subscriber.forced_ = subscriber.expected_ = subscriber.lost_events_ = subscriber.held_back_ = false;
    if (!wanted) return std::nullopt;

    subscriber.told_ = moment_;
    subscriber.in_flight_.push_back(delta.bytes);
    subscriber.in_flight_bytes_ += delta.bytes;
    metrics_.deltas_sent.add();
    return delta.output;
}

bool Publisher::wants_empty_delta(const Subscriber& subscriber) const {
    const Moment& told = subscriber.told_;
    if (subscriber.forced_ || (subscriber.expected_ && told.clock != moment_.clock)) return true;
    if (told.revision == moment_.revision) return false;
    // The last keeps the revision of a quiet view recent enough to resume from.
    return subscriber.expected_ || subscriber.view_->whole() || told.revision < moment_.clock_revision ||
           moment_.now - told.now >= limits::heartbeat_interval;
}

EncodedDelta Publisher::encode(const Key& key) {
    const protocol::Scene& scene = editor_.scene();
    const bool snapshot = is_snapshot(key);
    const Baseline present{key.to, moment_.revision};
    Planner planner{scene, editor_.index(), snapshot ? present : *key.from, key.to};

    protocol::Delta heading{.revision = moment_.revision, .clock = moment_.clock, .events_missed = key.lost_events};
    if (key.from) {
        heading.events_missed |= !events_.complete_after(key.from->revision);
        std::copy_if(events_.first_after(key.from->revision), events_.end(), std::back_inserter(heading.events),
                     [&](const Event& event) { return planner.sees(event.node); });
    }
    if (!snapshot) {
        auto delta = encode_delta(std::move(heading), planner.plan(protocol::Detail::shared), scene.state());
        if (!delta.empty) metrics_.deltas_encoded.add();
        return delta;
    }
    std::vector<Slot> roots;
    for (const NodeId root : key.to.roots) {
        if (const auto slot = scene.find(root)) roots.push_back(*slot);
    }
    metrics_.deltas_encoded.add();
    return encode_snapshot(std::move(heading), std::move(roots), scene.state());
}

}  // namespace diorama::server
