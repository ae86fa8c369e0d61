// The parts of a node that change, and travel, separately. Rollback, stamps, deltas and records all follow this list.
#pragma once

#include <diorama/tree.hpp>
#include <tuple>

#include "protocol/changes.hpp"
#include "protocol/model/scene.hpp"

namespace diorama::protocol {

/// How much of a node a receiver gets. Each level includes those before it.
enum class Detail : std::uint8_t {
    transform,  ///< For the ancestors of a view.
    shared,     ///< For the nodes of a view.
    stored,     ///< For the journal.
};

namespace field {

template <class T, std::size_t Index, Detail Level, auto Rows, bool NodeChange::Parts::* Part>
struct Description {
    using Value = T;
    static constexpr std::size_t index = Index;
    static constexpr Detail detail = Level;
    static constexpr auto column = Rows;
    /// Null if listeners are not told of it.
    static constexpr auto part = Part;
};

using Parts = NodeChange::Parts;

struct Name : Description<std::string, 0, Detail::shared, &Changes::names, &Parts::name> {
    static const Value& get(const SceneState& state, Slot slot) { return state.names[slot]; }
    static const Value& get(const NodeValues& values) { return values.name; }
    static void set(Scene& scene, Slot slot, Value value) { scene.set_name(slot, std::move(value)); }
};

template <auto Member, class Base>
struct PoseMember : Base {
    static const auto& get(const SceneState& state, Slot slot) { return state.poses[slot].*Member; }
    static const auto& get(const NodeValues& values) { return values.pose.*Member; }
    static void set(Scene& scene, Slot slot, typename Base::Value value) { scene.edit_pose(slot).*Member = value; }
};

struct Position
    : PoseMember<&Pose::position, Description<Vec3, 1, Detail::transform, &Changes::positions, &Parts::position>> {};
struct Orientation : PoseMember<&Pose::orientation,
                                Description<Quat, 2, Detail::transform, &Changes::orientations, &Parts::orientation>> {
};
struct Scale : PoseMember<&Pose::scale, Description<Vec3, 3, Detail::transform, &Changes::scales, &Parts::scale>> {};

struct Attributes
    : Description<Shared<diorama::Attributes>, 4, Detail::transform, &Changes::attributes, &Parts::attributes> {
    static const Value& get(const SceneState& state, Slot slot) { return state.attributes[slot]; }
    static const Value& get(const NodeValues& values) { return values.attributes; }
    static void set(Scene& scene, Slot slot, Value value) { scene.set_attributes(slot, std::move(value)); }
};

struct Metadata : Description<Shared<diorama::Metadata>, 5, Detail::shared, &Changes::metadata, &Parts::metadata> {
    static const Value& get(const SceneState& state, Slot slot) { return state.metadata[slot]; }
    static const Value& get(const NodeValues& values) { return values.metadata; }
    static void set(Scene& scene, Slot slot, Value value) { scene.set_metadata(slot, std::move(value)); }
};

struct Entities : Description<Shared<diorama::Entities>, 6, Detail::shared, &Changes::entities, &Parts::entities> {
    static const Value& get(const SceneState& state, Slot slot) { return state.entities[slot]; }
    static const Value& get(const NodeValues& values) { return values.entities; }
    static void set(Scene& scene, Slot slot, Value value) { scene.set_entities(slot, std::move(value)); }
};

struct Initial : Description<Pose, 7, Detail::stored, &Changes::initials, nullptr> {
    static const Value& get(const SceneState& state, Slot slot) { return state.initial(slot); }
    static const Value& get(const NodeValues& values) { return values.initial; }
    static void set(Scene& scene, Slot slot, const Value& value) { scene.set_initial(slot, value); }
};

}  // namespace field

using Fields = std::tuple<field::Name, field::Position, field::Orientation, field::Scale, field::Attributes,
                          field::Metadata, field::Entities, field::Initial>;
inline constexpr std::size_t field_count = std::tuple_size_v<Fields>;

/// Calls `visit` with an instance of each field's type.
constexpr void for_each_field(auto&& visit) {
    std::apply([&](auto... field) { (visit(field), ...); }, Fields{});
}

}  // namespace diorama::protocol
