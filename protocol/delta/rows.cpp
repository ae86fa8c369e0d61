#include "protocol/delta/rows.hpp"

#include "protocol/model/identical.hpp"

namespace diorama::protocol {
namespace {

/// `source` is whatever a field's get() takes.
void add_values(Changes& changes, Handle handle, Detail detail, const Pose& pose, const auto&... source) {
    static const NodeValues defaults;
    for_each_field([&]<class Field>(Field) {
        if (Field::detail > detail) return;
        const auto& value = Field::get(source...);
        if constexpr (std::is_same_v<Field, field::Initial>) {
            if (identical(value, pose)) return;
        } else if (identical(value, Field::get(defaults))) {
            return;
        }
        (changes.*Field::column).add(handle, value);
    });
}

}  // namespace

void add_whole(Changes& changes, const SceneState& state, Slot slot, Detail detail) {
    changes.bound.add(slot, state.ids[slot]);
    if (slot != root_slot) changes.places.add(slot, place_of(state, slot));
    add_values(changes, slot, detail, state.poses[slot], state, slot);
}

void add_whole(Changes& changes, Handle handle, NodeId id, const NodeValues& values) {
    changes.bound.add(handle, id);
    add_values(changes, handle, Detail::stored, values.pose, values);
}

}  // namespace diorama::protocol
