#include "protocol/delta/change_report.hpp"

#include <absl/container/flat_hash_set.h>

#include "protocol/delta/rows.hpp"

namespace diorama::protocol {
namespace {

using Kind = NodeChange::Kind;

/// Reports each entity of `present` that `absent` lacks.
void report_entities(const Entities& present, const Entities& absent, Kind kind, NodeId node,
                     std::vector<NodeChange>& out) {
    for (const auto& entity : present.items) {
        if (std::ranges::find(absent.items, entity.id, &Entity::id) != absent.items.end()) continue;
        out.push_back({.kind = kind, .node = node, .entity = entity.id});
    }
}

}  // namespace

bool ChangeReport::first_sight(Slot slot, NodeId id) {
    if (slot >= positions_.size()) positions_.resize(slot + 1);
    auto& position = positions_[slot];
    if (position < touched_.size() && touched_[position].slot == slot && touched_[position].id == id) return false;
    position = static_cast<std::uint32_t>(touched_.size());
    touched_.push_back({.slot = slot, .id = id});
    return true;
}

ChangeReport::Earlier ChangeReport::picture(const SceneState& state, Slot slot) {
    return {slot, state.ids[slot], true, place_of(state, slot),
            NodeValues{state.names[slot], state.poses[slot], state.initial(slot), state.attributes[slot],
                       state.metadata[slot], state.entities[slot]}};
}

void ChangeReport::touch(const SceneState& state, Slot slot) {
    if (first_sight(slot, state.ids[slot])) touched_.back() = picture(state, slot);
}

void ChangeReport::created(Slot slot, NodeId id) { first_sight(slot, id); }

void ChangeReport::removed(const SceneState& state, Slot slot, Kind kind) {
    touch(state, slot);
    if (!touched_[positions_[slot]].existed) return;
    removed_.emplace_back(slot, NodeChange{.kind = kind, .node = state.ids[slot], .name = state.names[slot]});
}

void ChangeReport::compare(const Earlier& earlier, const SceneState& state, std::vector<NodeChange>& out) {
    NodeChange change{.kind = earlier.existed ? Kind::changed : Kind::created, .node = earlier.id};
    if (earlier.existed) {
        const Place place = place_of(state, earlier.slot);
        change.what.parent = place.parent != earlier.place.parent;
        change.what.order = place.arrival != earlier.place.arrival;
        for_each_field([&]<class Field>(Field) {
            if constexpr (Field::part != nullptr) {
                change.what.*Field::part = Field::get(earlier.values) != Field::get(state, earlier.slot);
            }
        });
        if (change.what == NodeChange::Parts{}) return;
    }
    out.push_back(change);
    if (earlier.existed && !change.what.entities) return;
    const Entities& entities = *state.entities[earlier.slot];
    report_entities(*earlier.values.entities, entities, Kind::detached, earlier.id, out);
    report_entities(entities, *earlier.values.entities, Kind::attached, earlier.id, out);
}

void ChangeReport::finish(const SceneState& state, std::vector<NodeChange>& out) {
    // Comparing with the present also drops whatever was rolled back.
    for (const auto& earlier : touched_) {
        if (state.ids[earlier.slot] == earlier.id) compare(earlier, state, out);
    }
    absl::flat_hash_set<NodeId> told;
    for (auto& [slot, change] : removed_) {
        // A removal that was rolled back and made again is listed twice, and told once.
        const bool gone = state.ids[slot] != change.node;
        if (gone && told.insert(change.node).second) out.push_back(std::move(change));
    }
    touched_.clear();
    removed_.clear();
}

}  // namespace diorama::protocol
