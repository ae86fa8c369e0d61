// Writes nodes into Changes. The writer's slots serve as the handles.
#pragma once

#include "protocol/model/fields.hpp"

namespace diorama::protocol {

/// Binds a node, with its place and each of its values that is not the default.
void add_whole(Changes& changes, const SceneState& state, Slot slot, Detail detail);
/// The same for a node that is no longer in a scene, at Detail::stored. Its place is for the caller to add.
void add_whole(Changes& changes, Handle handle, NodeId id, const NodeValues& values);

inline Place place_of(const SceneState& state, Slot slot) {
    return {state.ids[state.parents[slot]], state.arrivals[slot]};
}

}  // namespace diorama::protocol
