#include "server/stream/publisher.hpp"

#include <diorama/limits.hpp>

#include "server/stream/planner.hpp"
#include "server/stream/whereabouts.hpp"

namespace diorama::server {
namespace {

/// A node that is inside now may have been outside when its event happened.
void confine_events(protocol::Delta& delta, Editor& editor, const EventLog& log, const View& view, Revision since) {
    const Revision horizon = std::max(since, editor.index().horizon);
    Whereabouts whereabouts{editor.scene(), editor.index(), view, horizon};
    delta.events_missed |= delta.events.front().revision <= horizon;
    std::erase_if(delta.events, [&](const Event& event) {
        return event.revision <= horizon || !whereabouts.was_inside(event.node, event.revision);
    });
    delta.events_missed |= std::erase_if(delta.events, [&](const Event& event) { return log.unplaced(event); }) > 0;
}

}  // namespace

void Subscriber::watch(View view, const Delivery& delivery) {
    changed_encoding_ |= active() && delivery.format.encoding != delivery_.format.encoding;
    delivery_ = delivery;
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
    return in_flight_.size() < window_deltas_ && in_flight_bytes_ < limits::window_bytes;
}

bool Subscriber::behind(Revision head) const {
    return active() && (forced_ || expected_ || clock_moved_ || !baseline_ || baseline_->revision < head);
}

std::optional<Revision> Subscriber::revision() const {
    return active() && baseline_ ? std::optional{baseline_->revision} : std::nullopt;
}

void Publisher::begin(const Moment& moment) {
    moment_ = moment;
    next_due_.reset();
    oldest_base_.reset();
}

std::optional<Output> Publisher::delta_for(Subscriber& subscriber) {
    auto output = may_send(subscriber) ? bring_up_to_date(subscriber) : std::nullopt;
    const auto base = subscriber.revision();
    if (base && subscriber.delivery_.format.encoding != Encoding::plain && !subscriber.held_back_) {
        if (*base == moment_.revision) editor_.index().earlier_poses.mark(*base);
        oldest_base_ = std::min(*base, oldest_base_.value_or(*base));
    }
    return output;
}

void Publisher::end() {
    encoded_.clear();
    editor_.index().earlier_poses.forget_until([&](Revision mark) { return oldest_base_ && mark >= *oldest_base_; });
}

bool Publisher::may_send(Subscriber& subscriber) {
    if (!subscriber.behind(moment_.revision)) return false;
    // Waiting loses nothing: the next delta covers every revision skipped meanwhile.
    if (const Instant due = subscriber.rests_until_;
        moment_.now < due && !subscriber.forced_ && !subscriber.expected_) {
        next_due_ = std::min(due, next_due_.value_or(due));
        return false;
    }
    subscriber.held_back_ |= !subscriber.window_open();
    return subscriber.window_open();
}

Publisher::Kind Publisher::kind_for(const Subscriber& subscriber) const {
    const auto& from = subscriber.baseline_;
    const ChangeIndex& index = editor_.index();
    if (!from || from->revision < index.horizon || subscriber.changed_encoding_) return Kind::snapshot;
    const bool in_step = !subscriber.forced_ && !subscriber.held_back_;
    const bool packs = subscriber.delivery_.format.encoding != Encoding::plain;
    return packs && in_step && index.earlier_poses.remembers(from->revision) ? Kind::differences : Kind::absolute;
}

std::optional<Output> Publisher::bring_up_to_date(Subscriber& subscriber) {
    const Key key{subscriber.baseline_, *subscriber.view_, subscriber.delivery_.format, kind_for(subscriber),
                  subscriber.lost_events_};
    auto known = encoded_.find(key);
    if (known == encoded_.end()) known = encoded_.emplace(key, encode(key)).first;
    const EncodedDelta& delta = known->second;

    const bool wanted = !delta.empty || wants_empty_delta(subscriber);
    if (wanted && key.kind == Kind::snapshot) metrics_.snapshots_sent.add();
    if (wanted && subscriber.held_back_) metrics_.catch_ups.add();
    subscriber.baseline_ = Baseline{key.to, moment_.revision};
    subscriber.forced_ = subscriber.expected_ = subscriber.lost_events_ = subscriber.held_back_ = false;
    subscriber.changed_encoding_ = subscriber.clock_moved_ = false;
    if (!wanted) return std::nullopt;

    subscriber.told_ = moment_;
    subscriber.rests_until_ = subscriber.delivery_.period_end(phase_, moment_.now);
    subscriber.in_flight_.push_back(delta.bytes);
    subscriber.in_flight_bytes_ += delta.bytes;
    metrics_.deltas_sent.add();
    return delta.output;
}

bool Publisher::wants_empty_delta(const Subscriber& subscriber) const {
    const Moment& told = subscriber.told_;
    if (subscriber.forced_ || ((subscriber.expected_ || subscriber.clock_moved_) && told.clock != moment_.clock))
        return true;
    if (told.revision == moment_.revision) return false;
    // The last keeps the revision of a quiet view recent enough to resume from.
    return subscriber.expected_ || subscriber.view_->whole() || told.revision < moment_.clock_revision ||
           moment_.now - told.now >= limits::heartbeat_interval;
}

EncodedDelta Publisher::encode(const Key& key) {
    const protocol::Scene& scene = editor_.scene();
    const bool snapshot = key.kind == Kind::snapshot;
    const Baseline present{key.to, moment_.revision};
    Planner planner{scene, editor_.index(), snapshot ? present : *key.from, key.to};

    protocol::Delta heading{.revision = moment_.revision, .clock = moment_.clock, .events_missed = key.lost_events};
    if (key.from) {
        heading.events_missed |= !events_.complete_after(key.from->revision);
        std::copy_if(events_.first_after(key.from->revision), events_.end(), std::back_inserter(heading.events),
                     [&](const Event& event) { return planner.sees(event.node); });
        if (key.to.confined && !heading.events.empty()) {
            confine_events(heading, editor_, events_, key.to, key.from->revision);
        }
    }
    if (!snapshot) {
        std::optional<PoseBase> base;
        if (key.kind == Kind::differences) base = PoseBase{&editor_.index().earlier_poses, key.from->revision};
        auto delta =
            encode_delta(std::move(heading), planner.plan(protocol::Detail::shared), scene.state(), key.format, base);
        if (!delta.empty) metrics_.deltas_encoded.add();
        return delta;
    }
    std::vector<Slot> roots;
    for (const NodeId root : key.to.roots) {
        if (const auto slot = scene.find(root)) roots.push_back(*slot);
    }
    metrics_.deltas_encoded.add();
    return encode_snapshot(std::move(heading), std::move(roots), scene.state(), key.format);
}

}  // namespace diorama::server
