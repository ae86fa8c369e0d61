#include "server/scheduler/clip_mixer.hpp"

#include <algorithm>
#include <glm/ext/quaternion_common.hpp>
#include <glm/ext/quaternion_double.hpp>
#include <glm/ext/quaternion_geometric.hpp>

#include "server/scheduler/finite.hpp"
#include "server/scheduler/timing.hpp"

namespace diorama::server {
namespace {

constexpr glm::dquat identity{1, 0, 0, 0};

/// A track at one time. A property that its keys lack reads as no offset.
class Sample {
public:
    Sample(const ClipTrack& track, double time) {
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

void add_offset(Pose& pose, const Sample& sample, double weight) {
    pose.position = glm::dvec3{pose.position} + weight * sample.position();
    const glm::dquat turn = glm::slerp(identity, sample.orientation(), weight);
    pose.orientation = Quat{glm::normalize(glm::dquat{pose.orientation} * turn)};
    pose.scale = glm::dvec3{pose.scale} * (1.0 + weight * (sample.scale() - 1.0));
}

void set_absolute(Pose& pose, const Pose& initial, const Sample& sample, double weight) {
    if (sample.key().position) pose.position = glm::mix(glm::dvec3{initial.position}, sample.position(), weight);
    if (sample.key().scale) pose.scale = glm::mix(glm::dvec3{initial.scale}, sample.scale(), weight);
    if (!sample.key().orientation) return;
    const glm::dquat sampled = sample.orientation();
    pose.orientation =
        Quat{weight == 1 ? sampled : glm::normalize(glm::slerp(glm::dquat{initial.orientation}, sampled, weight))};
}

void set_morph_weights(std::vector<float>& weights, const Sample& sample, double weight) {
    if (sample.key().morph_weights.empty()) return;
    weights.resize(sample.key().morph_weights.size());
    for (std::size_t index = 0; index < weights.size(); ++index) {
        weights[index] = static_cast<float>(weight * sample.morph_weight(index));
    }
}

}  // namespace

void ClipMixer::reset(const Clip& clip) {
    if (clip.mode != ClipMode::offset) return;
    for (const ClipTrack& track : clip.tracks) {
        if (Target* target = target_of(track.node)) target->pose = stage_.state().initials[target->slot];
    }
}

void ClipMixer::apply(const Clip& clip, double time, double weight) {
    for (const ClipTrack& track : clip.tracks) {
        Target* target = target_of(track.node);
        if (!target) continue;
        const Sample sample{track, time};
        if (clip.mode == ClipMode::offset) {
            add_offset(target->pose, sample, weight);
        } else {
            set_absolute(target->pose, stage_.state().initials[target->slot], sample, std::min(weight, 1.0));
            set_morph_weights(target->morph_weights, sample, std::min(weight, 1.0));
        }
    }
}

void ClipMixer::write() {
    for (const Target& target : targets_) {
        write_morph_weights(target);
        if (target.slot == root_slot) continue;
        const auto& [position, orientation, scale] = target.pose;
        if (is_finite(position)) stage_.editor.set<field::Position>(target.slot, position);
        if (is_finite(orientation)) stage_.editor.set<field::Orientation>(target.slot, orientation);
        if (is_finite(scale)) stage_.editor.set<field::Scale>(target.slot, scale);
    }
    targets_.clear();
    indices_.clear();
}

ClipMixer::Target* ClipMixer::target_of(NodeId node) {
    const auto slot = stage_.find(node);
    if (!slot) return nullptr;
    const auto [entry, is_new] = indices_.try_emplace(node, targets_.size());
    if (is_new) targets_.push_back({*slot, stage_.state().poses[*slot]});
    return &targets_[entry->second];
}

void ClipMixer::write_morph_weights(const Target& target) {
    const auto& weights = target.morph_weights;
    if (weights.empty() || !std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); })) return;
    Entities entities = *stage_.state().entities[target.slot];
    for (Entity& entity : entities.items) {
        if (auto* mesh = std::get_if<Mesh>(&entity.data)) mesh->morph_weights = weights;
    }
    stage_.editor.set<field::Entities>(target.slot, std::move(entities));
}

}  // namespace diorama::server
