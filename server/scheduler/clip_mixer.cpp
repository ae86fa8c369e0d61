#include "server/scheduler/clip_mixer.hpp"

#include <algorithm>
#include <glm/ext/quaternion_common.hpp>
#include <glm/ext/quaternion_double.hpp>
#include <glm/ext/quaternion_geometric.hpp>

#include "server/scheduler/finite.hpp"
#include "server/scheduler/track_sample.hpp"

namespace diorama::server {
namespace {

constexpr glm::dquat identity{1, 0, 0, 0};

void add_offset(Pose& pose, const TrackSample& sample, double weight) {
    pose.position = glm::dvec3{pose.position} + weight * sample.position();
    const glm::dquat turn = glm::slerp(identity, sample.orientation(), weight);
    pose.orientation = Quat{glm::normalize(glm::dquat{pose.orientation} * turn)};
    pose.scale = glm::dvec3{pose.scale} * (1.0 + weight * (sample.scale() - 1.0));
}

void set_absolute(Pose& pose, const Pose& initial, const TrackSample& sample, double weight) {
    if (sample.key().position) pose.position = glm::mix(glm::dvec3{initial.position}, sample.position(), weight);
    if (sample.key().scale) pose.scale = glm::mix(glm::dvec3{initial.scale}, sample.scale(), weight);
    if (!sample.key().orientation) return;
    const glm::dquat sampled = sample.orientation();
    pose.orientation =
        Quat{weight == 1 ? sampled : glm::normalize(glm::slerp(glm::dquat{initial.orientation}, sampled, weight))};
}

void set_morph_weights(std::vector<float>& weights, const TrackSample& sample, double weight) {
    if (sample.key().morph_weights.empty()) return;
    weights.resize(sample.key().morph_weights.size());
    for (std::size_t index = 0; index < weights.size(); ++index) {
        weights[index] = static_cast<float>(weight * sample.morph_weight(index));
    }
}

}  // namespace

void ClipMixer::reset(const Clip& clip, const Actor& actor) {
    if (clip.mode != ClipMode::offset) return;
    for (const ClipTrack& track : clip.tracks) {
        if (Target* target = target_of(track.node, actor)) target->pose = stage_.state().initial(target->slot);
    }
}

void ClipMixer::apply(const Clip& clip, const Playback& playback) {
    const Actor actor = actor_of(playback);
    const double weight = playback.weight;
    for (const ClipTrack& track : clip.tracks) {
        Target* target = target_of(track.node, actor);
        if (!target) continue;
        const TrackSample sample{track, playback.time};
        if (clip.mode == ClipMode::offset) {
            add_offset(target->pose, sample, weight);
        } else {
            set_absolute(target->pose, stage_.state().initial(target->slot), sample, std::min(weight, 1.0));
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

ClipMixer::Target* ClipMixer::target_of(NodeId node, const Actor& actor) {
    const auto slot = stage_.find(node);
    if (!slot || !stage_.guard.admits(actor, *slot)) return nullptr;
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
