#include "server/scheduler/clip_builder.hpp"

#include <algorithm>

#include "protocol/edit/checks.hpp"
#include "server/scheduler/timing.hpp"

namespace diorama::server {
namespace {

bool moves_node(const Key& key) { return key.position || key.orientation || key.scale; }

Status check_tangent(const Shared<Tangent>& tangent, const Key& key, const Track& track, std::string_view field) {
    if (tangent.empty()) return {};
    if (track.interpolation != Interpolation::cubic_spline) {
        return invalid_field(field, R"(needs the interpolation "cubic_spline")");
    }
    if (!tangent->morph_weights.empty() && tangent->morph_weights.size() != key.morph_weights.size()) {
        return invalid_field("morph_weights", "must be as many as the key's").in_field(field);
    }
    return {};
}

class KeyChecker {
public:
    KeyChecker(const Track& track, ClipMode mode) : track_{track}, mode_{mode} {}

    /// Call it for each key in turn. It normalises the orientation.
    Status check(Key& key) {
        DIORAMA_TRY(check_seconds(key.time, "time"));
        if (key.time <= last_time_) {
            return invalid_field("time",
                                 fmt::format("keys are out of order: {} is not after {}", key.time, last_time_));
        }
        last_time_ = key.time;
        if (key.orientation) {
            DIORAMA_LET(unit, protocol::unit_quaternion(glm::dquat{*key.orientation}, "orientation"));
            key.orientation = unit;
        }
        if (auto checked = check_morph_count(key.morph_weights.size()); !checked) {
            return std::move(checked).error().in_field("morph_weights");
        }
        DIORAMA_TRY(check_tangent(key.in_tangent, key, track_, "in_tangent"));
        return check_tangent(key.out_tangent, key, track_, "out_tangent");
    }

private:
    Status check_morph_count(std::size_t count) {
        if (count == 0) return {};
        if (mode_ != ClipMode::absolute) return invalid(R"(need a clip whose mode is "absolute")");
        if (morph_count_ != 0 && count != morph_count_) return invalid("must be as many as in the track's other keys");
        morph_count_ = count;
        return check_limit(count, limits::morph_weights, "morph weights");
    }

    const Track& track_;
    ClipMode mode_;
    double last_time_ = -1;
    std::size_t morph_count_ = 0;
};

Result<Keys> checked_keys(const Track& track, ClipMode mode) {
    if (track.keys.empty()) return invalid_field("keys", "must have at least one key");
    Keys keys{track.keys};
    KeyChecker checker{track, mode};
    for (std::size_t index = 0; index < keys.items.size(); ++index) {
        if (auto checked = checker.check(keys.items[index]); !checked) {
            return std::move(checked).error().in_field(element("keys", index));
        }
    }
    return keys;
}

bool have_same_properties(const Keys& keys) {
    const auto properties = [](const Key& key) {
        return std::array{key.position.has_value(), key.orientation.has_value(), key.scale.has_value(),
                          !key.morph_weights.empty()};
    };
    return std::ranges::adjacent_find(keys.items, std::not_equal_to{}, properties) == keys.items.end();
}

/// Each property runs between the keys that have it.
std::vector<Keys> split_by_property(const Keys& keys) {
    std::vector<Keys> split;
    const auto extract = [&]<class T>(T Key::* property) {
        Keys own;
        for (const Key& key : keys.items) {
            if (key.*property == T{}) continue;
            own.items.push_back({.time = key.time, .in_tangent = key.in_tangent, .out_tangent = key.out_tangent});
            own.items.back().*property = key.*property;
        }
        if (!own.items.empty()) split.push_back(std::move(own));
    };
    extract(&Key::position);
    extract(&Key::orientation);
    extract(&Key::scale);
    extract(&Key::morph_weights);
    return split;
}

Status add_track(Transaction& transaction, const Track& track, Clip& clip) {
    DIORAMA_LET(slot, transaction.resolve(track.node));
    DIORAMA_LET(keys, checked_keys(track, clip.mode));
    if (slot == root_slot && std::ranges::any_of(keys.items, moves_node)) {
        return invalid_field("node", "the root cannot be transformed");
    }
    clip.length = std::max(clip.length, keys.items.back().time);
    const NodeId node = transaction.state().ids[slot];
    if (clip.mode == ClipMode::offset || have_same_properties(keys)) {
        clip.tracks.push_back({node, track.interpolation, std::move(keys)});
    } else {
        for (Keys& own : split_by_property(keys)) clip.tracks.push_back({node, track.interpolation, std::move(own)});
    }
    return {};
}

}  // namespace

Result<Clip> build_clip(Transaction& transaction, const op::AddClip& command) {
    if (command.name.empty()) return invalid_field("name", "is required");
    DIORAMA_TRY(protocol::check_name(command.name, "name"));
    if (command.length) {
        DIORAMA_TRY(check_seconds(*command.length, "length"));
        if (*command.length == 0) return invalid_field("length", "must be more than 0, or be left out");
    }
    Clip clip{.name = command.name, .mode = command.mode};
    for (std::size_t index = 0; index < command.tracks.size(); ++index) {
        if (auto added = add_track(transaction, command.tracks[index], clip); !added) {
            return std::move(added).error().in_field(element("tracks", index));
        }
    }
    clip.length = command.length.value_or(clip.length);
    return clip;
}

}  // namespace diorama::server
