// What the actions with no children do to their node. A value that would not be finite is not written.
#include <glm/ext/quaternion_common.hpp>
#include <glm/ext/quaternion_geometric.hpp>

#include "server/scheduler/action_runner.hpp"
#include "server/scheduler/finite.hpp"

namespace diorama::server {
namespace {

// What the dearer writes count as, beside the one step of a move.
constexpr std::size_t copy_steps = 8;
constexpr std::size_t event_steps = 16;
constexpr std::size_t event_bytes_per_step = 8;

Vec2 Attributes::* angles_of(Channels changes) {
    return changes == channel::skew ? &Attributes::skew : &Attributes::rotation_2d;
}

/// Null for an entity with no colour.
template <class Data>
auto* color_of(Data& data) {
    decltype(&std::get<Sprite>(data).color) color = nullptr;
    if (auto* mesh = std::get_if<Mesh>(&data)) color = &mesh->material.color;
    if (auto* sprite = std::get_if<Sprite>(&data)) color = &sprite->color;
    if (auto* light = std::get_if<Light>(&data)) color = &light->color;
    return color;
}

template <class Vector>
Vector blended(const Vector& start, const Vector& value, bool absolute, double progress) {
    if (!absolute) return start + progress * value;
    return progress == 1 ? value : start + progress * (value - start);
}

double short_way(double start, double target, double progress) {
    const double from = std::fmod(start, 360);
    double turn = std::fmod(target - from, 360);
    if (std::abs(turn) > 180) turn -= std::copysign(360, turn);
    return from + progress * turn;
}

}  // namespace

void ActionRunner::start_leaf(const Part& leaf) {
    const Pose& pose = editor_.state().poses[run_.slot];
    const Channels changes = info(leaf.type).changes;
    double* words = words_of(leaf);
    if (changes == channel::position) {
        // A relative move takes over what earlier moves still owe. An absolute one makes that moot.
        const bool owes = &leaf != run_.top && leaf.type != ActionType::move_to;
        put(owes ? -vec3_at(run_.words) : glm::dvec3{0}, words);
        if (&leaf != run_.top) put(glm::dvec3{0}, run_.words);
        if (leaf.type == ActionType::move_to) put(pose.position, words + 3);
    } else if (changes == channel::orientation) {
        const Quat& start = pose.orientation;
        std::ranges::copy(std::array{start.x, start.y, start.z, start.w}, words);
    } else if (changes == channel::scale) {
        put(pose.scale, words);
    } else if ((changes & channel::matrix_only) != 0) {
        const Vec2 start = (*editor_.state().attributes[run_.slot]).*angles_of(changes);
        std::ranges::copy(std::array{start.x, start.y}, words);
    } else if ((changes & channel::colors) != 0) {
        remember_colors(leaf);
    }
}

void ActionRunner::apply_leaf(const Part& leaf, double progress) {
    if (!std::isfinite(progress)) return;
    const TypeInfo& type = info(leaf.type);
    double* words = words_of(leaf);
    const glm::dvec3 value{leaf.value};
    switch (type.changes) {
        case channel::position: return move(editor_, run_.slot, offset_of(leaf, progress), words);
        case channel::orientation: {
            const glm::dquat start{words[3], words[0], words[1], words[2]};
            if (!type.absolute) return set_orientation(start * turn_of(*leaf.source, progress));
            return set_orientation(glm::slerp(start, glm::normalize(target_orientation(*leaf.source)), progress));
        }
        case channel::scale:
            return set_scale(blended(vec3_at(words), type.absolute ? value : vec3_at(words) * value, true, progress));
        case channel::skew:
        case channel::rotation_2d:
            return set_angles(
                angles_of(type.changes),
                leaf.type == ActionType::rotate_2d_to
                    ? glm::dvec2{short_way(words[0], value.x, progress), short_way(words[1], value.y, progress)}
                    : blended(glm::dvec2{words[0], words[1]}, glm::dvec2{value}, type.absolute, progress));
        case channel::visible: return set_visible(leaf.type == ActionType::show);
        case channel::alpha:
        case channel::tint: return recolor(leaf, progress);
        case channel::events: return emit(*leaf.source);
        case channel::life:
            removed_ = true;
            editor_.destroy(run_.slot);
            return;
        default: return;
    }
}

void ActionRunner::finish_leaf(const Part& leaf) {
    const Channels changes = info(leaf.type).changes;
    if ((changes & channel::colors) != 0) forget_colors(leaf);
    if (changes != channel::position || &leaf == run_.top) return;

    const glm::dvec3 offset = offset_of(leaf, 1);
    owe(vec3_at(run_.words) + (offset - vec3_at(words_of(leaf))));
    put(offset, words_of(leaf));
}

void ActionRunner::owe(const glm::dvec3& owed) {
    // More than rounding means that a write was skipped, and that stays skipped.
    const glm::dvec3 rounding = glm::abs(glm::dvec3{editor_.state().poses[run_.slot].position}) * 0x1p-22;
    put(glm::mix(glm::dvec3{0}, owed, glm::lessThanEqual(glm::abs(owed), rounding)), run_.words);
}

glm::dvec3 ActionRunner::offset_of(const Part& leaf, double progress) const {
    const Action& action = *leaf.source;
    if (leaf.type == ActionType::bezier_by) {
        const double rest = 1 - progress;
        return 3 * progress * rest * rest * glm::dvec3{action.points[0]} +
               3 * progress * progress * rest * glm::dvec3{action.points[1]} +
               progress * progress * progress * glm::dvec3{action.points[2]};
    }
    glm::dvec3 offset = straight_offset(leaf, words_of(leaf), progress);
    if (leaf.type == ActionType::jump_by) {
        const double jump = std::fmod(progress * action.jumps.value_or(0), 1);
        offset.y += 4.0 * action.height.value_or(0) * jump * (1 - jump);
    }
    return offset;
}

void ActionRunner::apply_net(const NetEffect& effect) {
    const Pose pose = editor_.state().poses[run_.slot];
    const Channels summed = effect.summed();
    if ((summed & channel::position) != 0) {
        // What is owed is an offset that has been applied too little.
        std::array applied{-run_.words[0], -run_.words[1], -run_.words[2]};
        move(editor_, run_.slot, effect.position, applied.data());
        owe(effect.position - vec3_at(applied.data()));
    }
    if ((summed & channel::orientation) != 0) set_orientation(glm::dquat{pose.orientation} * effect.orientation);
    if ((summed & channel::scale) != 0) set_scale(glm::dvec3{pose.scale} * effect.scale);
    for (const auto& [changes, degrees] :
         {std::pair{channel::skew, effect.skew}, std::pair{channel::rotation_2d, effect.rotation_2d}}) {
        const Vec2 start = (*editor_.state().attributes[run_.slot]).*angles_of(changes);
        if ((summed & changes) != 0) set_angles(angles_of(changes), glm::dvec2{start} + degrees);
    }
}

void ActionRunner::recolor(const Part& leaf, double progress) {
    const Shared<Entities>& present = editor_.state().entities[run_.slot];
    if (present->items.empty()) return;
    steps_ += copy_steps * present->items.size() + protocol::heap_bytes(present) / sizeof(Entity);

    const TypeInfo& type = info(leaf.type);
    const glm::dvec4 value{glm::dvec3{leaf.value}, leaf.value.x};
    const auto part = static_cast<std::uint32_t>(&leaf - run_.top);
    Entities entities = *present;
    for (Entity& entity : entities.items) {
        Color* color = color_of(entity.data);
        if (!color) continue;
        // An entity that was attached meanwhile starts from here.
        const Color start = run_.details->start_colors.try_emplace({part, entity.id}, *color).first->second;
        const Color next{glm::clamp(blended(glm::dvec4{start}, value, type.absolute, progress), 0.0, 1.0)};
        *color = type.changes == channel::alpha ? Color{Vec3{*color}, next.w} : Color{Vec3{next}, color->w};
    }
    editor_.set<field::Entities>(run_.slot, std::move(entities));
}

void ActionRunner::remember_colors(const Part& leaf) {
    const auto part = static_cast<std::uint32_t>(&leaf - run_.top);
    for (const Entity& entity : editor_.state().entities[run_.slot]->items) {
        if (const Color* color = color_of(entity.data)) run_.details->start_colors[{part, entity.id}] = *color;
    }
}

void ActionRunner::forget_colors(const Part& leaf) {
    const auto part = static_cast<std::uint32_t>(&leaf - run_.top);
    auto& starts = run_.details->start_colors;
    starts.erase(starts.lower_bound({part, EntityId{}}), starts.lower_bound({part + 1, EntityId{}}));
}

void ActionRunner::emit(const Action& action) {
    const StartedAction& started = run_.details->started;
    steps_ +=
        event_steps + (action.name.size() + action.data.text.size() + started.author.size()) / event_bytes_per_step;
    events_.push_back({.node = started.node, .name = action.name, .data = action.data, .author = started.author});
}

void ActionRunner::set_orientation(const glm::dquat& orientation) {
    const Quat unit{glm::normalize(orientation)};
    if (is_finite(unit)) editor_.set<field::Orientation>(run_.slot, unit);
}

void ActionRunner::set_scale(const glm::dvec3& scale) {
    if (is_finite(Vec3{scale})) editor_.set<field::Scale>(run_.slot, Vec3{scale});
}

void ActionRunner::set_angles(Vec2 Attributes::* member, const glm::dvec2& degrees) {
    Attributes attributes = *editor_.state().attributes[run_.slot];
    attributes.*member = degrees;
    if (attributes.compose != Compose::matrix || !is_finite(attributes.*member)) return;
    steps_ += copy_steps;
    editor_.set_attributes(run_.slot, attributes);
}

void ActionRunner::set_visible(bool visible) {
    Attributes attributes = *editor_.state().attributes[run_.slot];
    if (std::exchange(attributes.visible, visible) == visible) return;
    steps_ += copy_steps;
    editor_.set_attributes(run_.slot, attributes);
}

}  // namespace diorama::server
