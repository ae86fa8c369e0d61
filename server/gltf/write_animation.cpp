#include "server/gltf/write_animation.hpp"

#include <limits>

#include "server/scheduler/track_sample.hpp"

namespace diorama::server::gltf {
namespace {

using Tracks = std::vector<const ClipTrack*>;

/// Straight pieces for each span of a curve that glTF cannot hold as it is.
constexpr int pieces_per_span = 8;

bool drives(const Key& key, Path path) {
    return std::array{key.position.has_value(), key.orientation.has_value(), key.scale.has_value(),
                      !key.morph_weights.empty()}[raw(path)];
}

bool drives(const ClipTrack& track, Path path) {
    return std::ranges::any_of(track.keys->items, [&](const Key& key) { return drives(key, path); });
}

/// Tangents have the same shape as values, so they serve for both.
Tangent values_of(const Key& key) {
    return {key.position.value_or(Vec3{0}), key.orientation.value_or(no_rotation), key.scale.value_or(Vec3{1}),
            key.morph_weights};
}

Tangent values_at(const ClipTrack& track, double time) {
    const TrackSample sample{track, time};
    Tangent values{sample.position(), Quat{sample.orientation()}, sample.scale()};
    for (std::size_t index = 0; index < sample.key().morph_weights.size(); ++index) {
        values.morph_weights.push_back(static_cast<float>(sample.morph_weight(index)));
    }
    return values;
}

/// A channel's keys, as glTF lays them out.
class Keyframes {
public:
    /// Values are offsets from `base`. A clip in absolute mode has the identity for it.
    Keyframes(Path path, std::size_t morph_targets, const Pose& base)
        : path_{path}, morph_targets_{morph_targets}, base_{base} {}

    /// The numbers in one value.
    [[nodiscard]] std::size_t width() const {
        return path_ == Path::weights ? morph_targets_ : path_components[raw(path_)];
    }

    /// Key for key. The last one holds until `end`.
    void copy(const ClipTrack& track, double end) {
        const auto& keys = track.keys->items;
        const bool held = end > keys.back().time;
        interpolation = keys.size() == 1 ? Interpolation::step : track.interpolation;
        for (const Key& key : keys)
            add(key.time, *key.in_tangent, values_of(key), held && &key == &keys.back() ? Tangent{} : *key.out_tangent);
        if (held) add(end, {}, values_of(keys.back()), {});
    }

    /// The tracks add up, and are cut off at `end`. Returns whether that was exact.
    bool resample(const Tracks& tracks, double end) {
        const auto stepped = [](const ClipTrack* track) { return track->interpolation == Interpolation::step; };
        interpolation = std::ranges::all_of(tracks, stepped) ? Interpolation::step : Interpolation::linear;
        const bool exact =
            interpolation == Interpolation::step || (tracks.size() == 1 && tracks[0]->interpolation == interpolation);
        const int pieces = exact ? 1 : pieces_per_span;
        std::set<double> ends{end};
        for (const ClipTrack* track : tracks) {
            for (const Key& key : track->keys->items) ends.insert(std::min(key.time, end));
        }
        double from = 0;
        for (const double to : ends) {
            for (int piece = 0; piece < pieces && from < to; ++piece)
                add_sum(tracks, std::lerp(from, to, 1.0 * piece / pieces));
            from = to;
        }
        add_sum(tracks, end);
        return exact;
    }

    Interpolation interpolation = Interpolation::linear;
    std::vector<float> times;
    std::vector<float> numbers;

private:
    void add_sum(const Tracks& tracks, double time) {
        Tangent sum = values_of({});
        for (const ClipTrack* track : tracks) {
            Tangent next = values_at(*track, time);
            sum = {sum.position + next.position, glm::normalize(sum.orientation * next.orientation),
                   sum.scale * next.scale, std::move(next.morph_weights)};
        }
        add(time, {}, sum, {});
    }

    void add(double time, const Tangent& in, const Tangent& value, const Tangent& out) {
        // Times that differ as doubles must still differ as floats.
        const float earliest = times.empty() ? 0 : std::nextafter(times.back(), std::numeric_limits<float>::infinity());
        times.push_back(std::max(static_cast<float>(time), earliest));
        const bool cubic = interpolation == Interpolation::cubic_spline;
        if (cubic) append(in, Vec3{0});
        append(value, base_.position);
        if (cubic) append(out, Vec3{0});
    }

    /// Turning and scaling by the base are linear, so they apply to slopes too. Moving by it does not.
    void append(const Tangent& values, Vec3 shift) {
        if (path_ == Path::weights) {
            for (std::size_t at = 0; at < morph_targets_; ++at) {
                numbers.push_back(at < values.morph_weights.size() ? values.morph_weights[at] : 0);
            }
        } else if (path_ == Path::rotation) {
            const Quat turn = base_.orientation * values.orientation;
            numbers.insert(numbers.end(), {turn.x, turn.y, turn.z, turn.w});
        } else {
            const Vec3 vector = path_ == Path::scale ? base_.scale * values.scale : shift + values.position;
            numbers.insert(numbers.end(), {vector.x, vector.y, vector.z});
        }
    }

    Path path_;
    std::size_t morph_targets_;
    Pose base_;
};

class AnimationWriter {
public:
    AnimationWriter(GlbWriter& glb, const Clip& clip, const protocol::SceneState& state)
        : glb_{glb}, clip_{clip}, state_{state} {}

    void write(const WrittenNodes& nodes) {
        std::map<NodeId, Tracks> by_node;
        double last_key = 0;
        for (const ClipTrack& track : clip_.tracks) {
            if (!nodes.contains(track.node)) continue;
            by_node[track.node].push_back(&track);
            last_key = std::max(last_key, track.keys->items.back().time);
        }
        // An animation lasts until its last key.
        hold_until_ = last_key < clip_.length ? clip_.length : 0;
        for (const auto& [id, tracks] : by_node) write_node(nodes.at(id), tracks);
        if (channels_.empty()) return;
        glb_.add("animations",
                 Object{}.text("name", clip_.name).list("channels", channels_).list("samplers", samplers_));
    }

private:
    void write_node(const WrittenNode& node, const Tracks& tracks) {
        for (const Path path : {Path::translation, Path::rotation, Path::scale}) {
            const Tracks chosen = tracks_for(path, tracks, node.slot);
            if (chosen.empty()) continue;
            if (const auto target = node.driven[raw(path)]) {
                write_channel(*target, path, chosen,
                              {path, 0, clip_.mode == ClipMode::offset ? state_.initial(node.slot) : Pose{}});
            } else {
                glb_.warnings.add(R"(the tracks of a "components" node under a flat parent were left out)");
            }
        }
        const Tracks weights = tracks_for(Path::weights, tracks, node.slot);
        if (weights.empty()) return;
        for (const auto& [target, count] : node.morphed)
            write_channel(target, Path::weights, weights, {Path::weights, count, {}});
    }

    /// Offsets add up, and of absolute tracks the last wins.
    [[nodiscard]] Tracks tracks_for(Path path, const Tracks& tracks, protocol::Slot slot) const {
        Tracks chosen;
        for (const ClipTrack* track : tracks) {
            if (!drives(*track, path)) continue;
            if (clip_.mode == ClipMode::absolute) chosen.clear();
            chosen.push_back(track);
        }
        if (!chosen.empty() || clip_.mode == ClipMode::absolute) return chosen;
        // An offset clip also takes what it does not mention back to the initial state.
        const Pose& now = state_.poses[slot];
        const Pose& initial = state_.initial(slot);
        const std::array moved{now.position != initial.position, now.orientation != initial.orientation,
                               now.scale != initial.scale, false};
        return moved[raw(path)] ? Tracks{tracks.front()} : Tracks{};
    }

    void write_channel(std::size_t target, Path path, const Tracks& tracks, Keyframes keys) {
        const bool as_it_is = tracks.size() == 1 && tracks[0]->keys->items.back().time <= clip_.length;
        std::size_t spans = 0;
        for (const ClipTrack* track : tracks) spans += track->keys->items.size();
        if (!glb_.afford_channel(spans * (as_it_is ? 1 : pieces_per_span) * keys.width(), tracks.size())) return;
        if (as_it_is) {
            keys.copy(*tracks[0], hold_until_);
        } else if (!keys.resample(tracks, clip_.length)) {
            glb_.warnings.add("tracks that add up, or that a clip's length cuts short, were resampled");
        }
        const std::size_t components = path_components[raw(path)];
        const Object where = Object{}.value("node", target).text("path", path_names[raw(path)]);
        channels_.push_back(Object{}.value("sampler", samplers_.size()).object("target", where).json());
        samplers_.push_back(Object{}
                                .value("input", glb_.add_accessor(keys.times, {.bounded = true}))
                                .value("output", glb_.add_accessor(keys.numbers, {.components = components}))
                                .text("interpolation", interpolation_names[raw(keys.interpolation)])
                                .json());
    }

    GlbWriter& glb_;
    const Clip& clip_;
    const protocol::SceneState& state_;
    double hold_until_ = 0;
    std::vector<std::string> channels_;
    std::vector<std::string> samplers_;
};

}  // namespace

void write_animation(GlbWriter& glb, const Clip& clip, const protocol::SceneState& state, const WrittenNodes& nodes) {
    AnimationWriter{glb, clip, state}.write(nodes);
}

}  // namespace diorama::server::gltf
