#include "client/cpp/interpolator.hpp"

#include <algorithm>
#include <glm/ext/quaternion_common.hpp>
#include <glm/ext/quaternion_geometric.hpp>

namespace diorama::client {
namespace {

/// The server's clock and tick rate go into `seconds`, so it may be anything.
Instant::duration on_clock(Interpolator::Seconds seconds) {
    if (!(seconds.count() > 0)) return {};
    return std::chrono::round<Instant::duration>(std::min(seconds, Interpolator::longest_delay));
}

/// A part that does not change keeps its exact value.
Pose between(const Pose& from, const Pose& to, float share) {
    const auto mix = [share](const Vec3& start, const Vec3& end) {
        return Vec3{glm::dvec3{start} + (glm::dvec3{end} - glm::dvec3{start}) * double{share}};
    };
    const bool turns = from.orientation != to.orientation;
    return {mix(from.position, to.position),
            turns ? glm::normalize(glm::slerp(from.orientation, to.orientation, share)) : to.orientation,
            mix(from.scale, to.scale)};
}

}  // namespace

void Interpolator::set_pace(Seconds period, std::optional<Seconds> delay) {
    period_ = on_clock(period);
    delay_ = on_clock(delay.value_or(2 * period));
}

/// Deltas arrive unevenly, while the scene's clock says how far apart they really are. So the time follows that clock,
/// and is only drawn a little towards each arrival.
Instant Interpolator::time_of(const Arrival& arrival) {
    constexpr int smoothing = 10;
    const SceneClock before = std::exchange(last_clock_, arrival.clock);
    Instant time = arrival.time;
    if (!arrival.cut && !before.paused && before.time_scale > 0 && arrival.clock.time >= before.time) {
        const Instant expected = last_time_ + on_clock(Seconds{(arrival.clock.time - before.time) / before.time_scale});
        const auto lateness = arrival.time - expected;
        const bool ticked = arrival.clock.time > before.time;
        if (ticked && std::chrono::abs(lateness) < std::max(delay_, period_)) time = expected + lateness / smoothing;
    }
    return last_time_ = std::max(last_time_, time);
}

void Interpolator::observe(const protocol::Scene& scene, std::span<const NodeChange> changes, const Arrival& arrival,
                           const Exempt& exempt) {
    const Instant time = time_of(arrival);
    if (arrival.cut) tracks_.clear();
    latest_.reserve(scene.state().slot_end);
    for (const NodeChange& change : changes) {
        const auto& what = change.what;
        const auto slot = scene.find(change.node);
        // A pose under one parent says nothing of the way to a pose under another.
        const bool jumps = !slot || change.kind == NodeChange::Kind::created || what.parent;
        if (!jumps && !what.position && !what.orientation && !what.scale) continue;
        const Pose before = slot ? std::exchange(latest_.edit(*slot), scene.state().poses[*slot]) : Pose{};
        if (jumps || arrival.cut || exempt(change.node)) {
            tracks_.erase(change.node);
        } else {
            extend(tracks_[change.node], before, {time, latest_[*slot]});
        }
    }
    // A frame may be drawn for a time a little before this arrival.
    forget_before(arrival.time - delay_ - period_);
}

void Interpolator::extend(Track& track, const Pose& before, const Sample& sample) const {
    if (track.empty() || sample.time - track.back().time > period_ * 3 / 2) {
        // It rested until one period ago. Without this it would creep over all the time since it last moved.
        track.push_back({sample.time - period_, before});
    } else if (track.size() > 1 && sample.time - track[track.size() - 2].time < period_) {
        // A burst of deltas is thinned, which bounds the track's length.
        track.pop_back();
    }
    track.push_back(sample);
}

void Interpolator::forget_before(Instant time) {
    absl::erase_if(tracks_, [time](const auto& entry) { return entry.second.back().time <= time; });
    if (tracks_.size() < tracks_.capacity() / 8) tracks_.rehash(0);
    for (auto& [node, track] : tracks_) {
        const auto later = std::ranges::upper_bound(track, time, {}, &Sample::time);
        if (later != track.begin()) track.erase(track.begin(), later - 1);
    }
}

void Interpolator::pose_at(protocol::Scene& scene, Instant time, const Exempt& exempt) {
    const Instant shown = time - delay_;
    for (const auto& [node, track] : tracks_) {
        const auto next = std::ranges::upper_bound(track, shown, {}, &Sample::time);
        const auto slot = next == track.end() || exempt(node) ? std::nullopt : scene.find(node);
        if (!slot) continue;
        Pose pose = next->pose;
        if (next != track.begin()) {
            const Sample& last = *(next - 1);
            pose = between(last.pose, pose, static_cast<float>(Seconds{shown - last.time} / (next->time - last.time)));
        }
        displaced_.emplace_back(*slot, std::exchange(scene.edit_pose(*slot), pose));
    }
}

void Interpolator::put_back(protocol::Scene& scene) {
    for (const auto& [slot, pose] : displaced_) scene.edit_pose(slot) = pose;
    displaced_.clear();
}

std::size_t Interpolator::samples() const {
    std::size_t count = 0;
    for (const auto& [node, track] : tracks_) count += track.size() - 1;
    return count;
}

}  // namespace diorama::client
