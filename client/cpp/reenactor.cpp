#include "client/cpp/reenactor.hpp"

#include <algorithm>

#include "client/cpp/batch_builder.hpp"
#include "protocol/codec/descriptions.hpp"
#include "protocol/support.hpp"

namespace diorama::client {
namespace {

using protocol::root_slot;
using protocol::SceneState;
using protocol::Slot;

/// The Properties that turn `from` into `to`. Members are paired by name.
Properties difference(const Attributes& from, const Attributes& to) {
    Properties properties;
    protocol::for_each_member<Attributes>([&]<class Attribute>(Attribute) {
        protocol::for_each_member<Properties>([&]<class Property>(Property) {
            if constexpr (std::string_view{Attribute::name} == Property::name) {
                const auto& value = to.*Attribute::pointer;
                if (value != from.*Attribute::pointer) (properties.*Property::pointer).emplace() = {value};
            }
        });
    });
    return properties;
}

Metadata difference(const Metadata& from, const Metadata& to) {
    Metadata merge;
    for (const auto& entry : from.entries) {
        if (!to.find(entry.key)) merge.entries.push_back({entry.key, {"null"}});
    }
    for (const auto& entry : to.entries) {
        if (from.find(entry.key) != entry.json.text) merge.entries.push_back(entry);
    }
    return merge;
}

/// Ids are below 2^53, so no scene has this node.
constexpr NodeId no_node{std::uint64_t{1} << 53U};

bool same_entity(const Entity& before, const Entity& after) {
    return before.id == after.id && before.name == after.name && before.data.index() == after.data.index();
}

/// Works out depths, visiting each ancestor once.
class Depths {
public:
    explicit Depths(const SceneState& state) : state_{state} {}

    std::size_t of(Slot slot) {
        std::size_t steps = 0;
        Slot known = slot;
        for (; !depths_.contains(known); known = state_.parents[known]) ++steps;
        const auto depth = depths_[known] + steps;
        for (auto next = depth; slot != known; slot = state_.parents[slot]) depths_[slot] = next--;
        return depth;
    }

private:
    const SceneState& state_;
    absl::flat_hash_map<Slot, std::size_t> depths_{{root_slot, 0}};
};

}  // namespace

Result<std::vector<Batch>> Reenactor::batches_for(const protocol::Scene& source, const Update& update) {
    using Kind = NodeChange::Kind;
    const auto& state = source.state();
    BatchBuilder out;
    std::vector<Slot> moved;
    std::vector<Slot> with_entities;
    std::vector<NodeId> gone;

    for (const auto& reported : update.changes) {
        const auto slot = source.find(reported.node);
        if (!slot) {
            if (reported.kind == Kind::destroyed || reported.kind == Kind::left) gone.push_back(reported.node);
        } else if (reported.kind == Kind::created) {
            moved.push_back(*slot);
            with_entities.push_back(*slot);
        } else if (reported.kind == Kind::changed) {
            const bool restacked = twins_[reported.node].attributes->z_order != state.attributes[*slot]->z_order;
            if (*slot != root_slot && (reported.what.parent || reported.what.order || restacked))
                moved.push_back(*slot);
            if (reported.what.entities) with_entities.push_back(*slot);
            change(state, *slot, reported.what, out);
        } else {
            with_entities.push_back(*slot);
        }
    }
    for (const auto slot : placing_order(state, std::move(moved))) DIORAMA_TRY(place(state, slot, out));
    for (const auto slot : with_entities) DIORAMA_TRY(match_entities(state, slot, out));
    for (const auto& event : update.events) emit(event, out);
    // Last: a child may have been moved out of a subtree that then died.
    for (const auto node : gone) {
        if (const auto twin = twins_.extract(node)) out.destroy(twin.mapped().id);
    }
    return std::move(out).finish();
}

Properties Reenactor::catch_up(const SceneState& state, Slot slot, Twin& twin) {
    auto properties = difference(*twin.attributes, *state.attributes[slot]);
    if (twin.metadata != state.metadata[slot]) properties.metadata = difference(*twin.metadata, *state.metadata[slot]);
    twin.attributes = state.attributes[slot];
    twin.metadata = state.metadata[slot];
    return properties;
}

void Reenactor::change(const SceneState& state, Slot slot, NodeChange::Parts what, BatchBuilder& out) {
    auto& twin = twins_[state.ids[slot]];
    if (what.position || what.orientation || what.scale) out.set_pose(twin.id, state.poses[slot]);
    if (!what.name && !what.attributes && !what.metadata) return;

    const auto bytes =
        state.names[slot].size() + protocol::heap_bytes(twin.metadata) + protocol::heap_bytes(state.metadata[slot]);
    auto properties = catch_up(state, slot, twin);
    if (what.name) properties.name = state.names[slot];
    out.add(op::Set{twin.id, std::move(properties)}, bytes);
}

std::vector<Slot> Reenactor::placing_order(const SceneState& state, std::vector<Slot> moved) {
    // A command can only put a node last among its siblings. So when one comes back to an old place, as after a
    // restore, the siblings behind it are placed again too.
    absl::flat_hash_map<Slot, std::uint64_t> disturbed_from;
    for (const auto slot : moved) {
        if (state.arrivals[slot] > last_arrival_) continue;
        auto& from = disturbed_from.try_emplace(state.parents[slot], last_arrival_).first->second;
        from = std::min(from, state.arrivals[slot]);
    }
    for (const auto& disturbed : disturbed_from) {
        state.for_each_child(disturbed.first, [&](Slot child) {
            if (state.arrivals[child] >= disturbed.second) moved.push_back(child);
        });
    }

    // Shallow nodes first: a new parent's ancestors are then all in place, and no step makes a cycle.
    Depths depths{state};
    std::vector<std::tuple<std::size_t, std::uint64_t, Slot>> keyed;
    keyed.reserve(moved.size());
    for (const auto slot : moved) keyed.emplace_back(depths.of(slot), state.arrivals[slot], slot);
    std::ranges::sort(keyed);

    moved.clear();
    for (const auto& [depth, arrival, slot] : keyed) {
        if (moved.empty() || moved.back() != slot) moved.push_back(slot);
        last_arrival_ = std::max(last_arrival_, arrival);
    }
    return moved;
}

Status Reenactor::place(const SceneState& state, Slot slot, BatchBuilder& out) {
    const auto parent = twins_[state.ids[state.parents[slot]]].id;
    const auto [entry, is_new] = twins_.try_emplace(state.ids[slot]);
    auto& twin = entry->second;
    if (!is_new) {
        out.add(op::Reparent{twin.id, parent});
        return {};
    }
    DIORAMA_LET(minted, mint_(1));
    twin.id = NodeId{minted.first};
    out.create(twin.id, parent, state.names[slot], state.poses[slot]);
    // At once, because setting z_order puts the node last again.
    if (twin.attributes != state.attributes[slot] || twin.metadata != state.metadata[slot]) {
        out.add(op::Set{twin.id, catch_up(state, slot, twin)}, protocol::heap_bytes(state.metadata[slot]));
    }
    return {};
}

Entity Reenactor::portable(Entity entity) const {
    entity.id = {};
    if (auto* const emitter = std::get_if<Emitter>(&entity.data)) {
        emitter->started_at = 0;
        emitter->paused_at.reset();
    } else if (auto* const mesh = std::get_if<Mesh>(&entity.data)) {
        for (NodeId& joint : mesh->joints) {
            const auto twin = twins_.find(joint);
            joint = twin == twins_.end() ? no_node : twin->second.id;
        }
    }
    return entity;
}

Status Reenactor::match_entities(const SceneState& state, Slot slot, BatchBuilder& out) {
    auto& twin = twins_[state.ids[slot]];
    if (twin.entities == state.entities[slot]) return {};
    const auto before = std::exchange(twin.entities, state.entities[slot]);
    const auto before_refs = std::exchange(twin.entity_refs, {});
    const auto& wanted = twin.entities->items;
    const auto bytes = protocol::heap_bytes(twin.entities) / std::max<std::size_t>(wanted.size(), 1);

    // Attaching appends, so an entity can stay only if all those wanted before it have stayed.
    auto next = wanted.begin();
    for (std::size_t index = 0; index < before_refs.size(); ++index) {
        const auto& entity = before->items[index];
        if (next == wanted.end() || !same_entity(entity, *next)) {
            out.add(op::Detach{twin.id, before_refs[index]}, entity.name.size());
            continue;
        }
        auto value = portable(*next++);
        if (value != portable(entity)) out.add(op::SetEntity{twin.id, before_refs[index], std::move(value)}, bytes);
        twin.entity_refs.push_back(before_refs[index]);
    }
    for (; next != wanted.end(); ++next) {
        auto entity = portable(*next);
        // A named one goes by its name: on the root it may replace one of the target's own, and keep that one's id.
        if (entity.name.empty()) {
            DIORAMA_LET(minted, mint_(1));
            entity.id = EntityId{minted.first};
        }
        twin.entity_refs.push_back(entity.name.empty() ? EntityRef{entity.id} : EntityRef{entity.name});
        out.add(op::Attach{twin.id, std::move(entity)}, bytes);
    }
    return {};
}

void Reenactor::emit(const Event& event, BatchBuilder& out) const {
    if (event.kind != EventKind::custom) return;
    op::Emit command{event.name, event.data};
    const auto twin = twins_.find(event.node);
    if (event.node != root_id && twin != twins_.end()) command.node = twin->second.id;
    out.add(std::move(command), event.name.size() + event.data.text.size());
}

}  // namespace diorama::client
