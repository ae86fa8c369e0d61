// Reads a clip's track between its keys.
#pragma once

#include <algorithm>
#include <glm/ext/quaternion_common.hpp>
#include <glm/ext/quaternion_double.hpp>
#include <glm/ext/quaternion_geometric.hpp>

#include "server/scheduler/scheduler_changes.hpp"
#include "server/scheduler/timing.hpp"

namespace diorama::server {

/// A track at one time. A property that its keys lack reads as no offset.
class TrackSample {
public:
    TrackSample(const ClipTrack& track, double time) {
        const auto& keys = track.keys->items;
        const auto next = std::ranges::partition_point(keys, [&](const Key& key) { return reached(time, key.time); });
        from_ = to_ = &*(next == keys.begin() ? next : next - 1);
        if (next == keys.begin() || next == keys.end() || track.interpolation == Interpolation::step) return;
        to_ = &*next;
        span_ = to_->time - from_->time;
        progress_ = std::max(0.0, (time - from_->time) / span_);
        cubic_ = track.interpolation == Interpolation::cubic_spline;
    }

    [[nodiscard]] const Key& key() const { return *from_; }
    [[nodiscard]] glm::dvec3 position() const { return vector(&Key::position, &Tangent::position, Vec3{0}); }
    [[nodiscard]] glm::dvec3 scale() const { return vector(&Key::scale, &Tangent::scale, Vec3{1}); }

    [[nodiscard]] glm::dquat orientation() const {
        const glm::dquat from{from_->orientation.value_or(no_rotation)};
        const glm::dquat to{to_->orientation.value_or(no_rotation)};
        if (!cubic_) return glm::normalize(glm::slerp(from, to, progress_));
        return glm::normalize(
            between(from, glm::dquat{from_->out_tangent->orientation}, to, glm::dquat{to_->in_tangent->orientation}));
    }

    [[nodiscard]] double morph_weight(std::size_t index) const {
        const auto at = [index](const auto& holder) -> double {
            return index < holder.morph_weights.size() ? holder.morph_weights[index] : 0;
        };
        return between(at(*from_), at(*from_->out_tangent), at(*to_), at(*to_->in_tangent));
    }

private:
    [[nodiscard]] glm::dvec3 vector(std::optional<Vec3> Key::* value, Vec3 Tangent::* slope, Vec3 missing) const {
        return between<glm::dvec3>((from_->*value).value_or(missing), (*from_->out_tangent).*slope,
                                   (to_->*value).value_or(missing), (*to_->in_tangent).*slope);
    }

    /// A straight line, or else glTF's Hermite spline.
    template <class T>
    [[nodiscard]] T between(const T& from, const T& from_slope, const T& to, const T& to_slope) const {
        const double u = progress_;
        if (!cubic_) return from * (1 - u) + to * u;
        const double arrival = u * u * (3 - 2 * u);
        return from * (1 - arrival) + from_slope * (span_ * u * (1 - u) * (1 - u)) + to * arrival +
               to_slope * (span_ * u * u * (u - 1));
    }

    const Key* from_ = nullptr;
    const Key* to_ = nullptr;
    double span_ = 0;
    double progress_ = 0;
    bool cubic_ = false;
};

}  // namespace diorama::server
