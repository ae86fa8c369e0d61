#include <absl/container/flat_hash_map.h>

#include <diorama/limits.hpp>

#include "protocol/codec/entity_fields.hpp"
#include "protocol/edit/commands.hpp"
#include "protocol/edit/entities.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// A node's entities, copied for editing, and the position of one of them.
struct Found {
    Slot slot = root_slot;
    Entities entities;
    std::size_t position = 0;

    Entity& entity() { return entities.items[position]; }
};

Result<Slot> find_holder(Transaction& transaction, const NodeRef& node, const EntityRef& entity) {
    if (!node.empty() || !entity.id) return transaction.resolve(node);
    if (const auto slot = transaction.editor.scene().find(*entity.id); slot && transaction.reaches(*slot)) return *slot;
    return make_error(Errc::not_found, "no entity has the id {}", raw(*entity.id)).in_field("entity");
}

Result<Found> find_entity(Transaction& transaction, const NodeRef& node, const EntityRef& wanted) {
    DIORAMA_LET(slot, find_holder(transaction, node, wanted));
    const Entities& entities = *transaction.state().entities[slot];
    if (wanted.empty() && entities.items.size() > 1) {
        return Error{Errc::ambiguous_name, "the node has several entities; name one"}.in_field("entity");
    }
    const auto found = std::ranges::find_if(entities.items, [&](const Entity& entity) {
        return wanted.empty() || (wanted.id ? entity.id == *wanted.id : entity.name == wanted.name);
    });
    if (found != entities.items.end()) {
        return Found{slot, entities, static_cast<std::size_t>(found - entities.items.begin())};
    }
    if (wanted.empty()) return Error{Errc::not_found, "the node has no entities"}.in_field("entity");
    const auto label = wanted.id ? std::to_string(raw(*wanted.id)) : quote(wanted.name);
    return make_error(Errc::not_found, "the node has no entity {}", label).in_field("entity");
}

void follow_pause(Entities& entities, bool paused, double now) {
    for (Entity& entity : entities.items) {
        auto* emitter = std::get_if<Emitter>(&entity.data);
        if (!emitter || paused == emitter->paused_at.has_value()) continue;
        if (!paused) emitter->started_at += now - *emitter->paused_at;
        emitter->paused_at = paused ? std::optional{now} : std::nullopt;
    }
}

Status store(Transaction& transaction, Slot slot, Entities entities) {
    DIORAMA_TRY(check_limit(entities.items.size(), limits::entities_per_node, "entities on a node"));
    DIORAMA_TRY(transaction.spend(entities.items.size() * 10));
    follow_pause(entities, transaction.state().traits[slot].paused, transaction.clock.time);
    transaction.editor.set<field::Entities>(slot,
                                            entities.items.empty() ? Shared<Entities>{} : Shared{std::move(entities)});
    return {};
}

Status check_name_free(const Entities& entities, const Entity& entity) {
    const bool taken = !entity.name.empty() && std::ranges::any_of(entities.items, [&](const Entity& other) {
        return other.name == entity.name && other.id != entity.id;
    });
    if (!taken) return {};
    return make_error(Errc::conflict, "the node already has an entity named {}", quote(entity.name));
}

Entity take_out(Found& found) {
    Entity entity = std::move(found.entity());
    found.entities.items.erase(found.entities.items.begin() + static_cast<std::ptrdiff_t>(found.position));
    return entity;
}

bool is_skinned(const Entity& entity) {
    const auto* mesh = std::get_if<Mesh>(&entity.data);
    return mesh != nullptr && !mesh->joints.empty();
}

/// A skin shows where its joints are, so a confined author may add only joints that it can see.
Status check_joints(Transaction& transaction, const Entity& entity, const Entity& earlier, std::string_view field) {
    if (!transaction.confined() || !is_skinned(entity)) return {};
    const auto& joints = std::get<Mesh>(entity.data).joints;
    if (is_skinned(earlier) && std::get<Mesh>(earlier.data).joints == joints) return {};
    for (const NodeId joint : joints) DIORAMA_TRY(transaction.resolve(joint, field));
    return {};
}

}  // namespace

void follow_copied_joints(Transaction& transaction, std::span<const std::pair<Slot, Slot>> copies) {
    const auto& state = transaction.state();
    absl::flat_hash_map<NodeId, NodeId> copy_ids;
    for (const auto& pair : copies) {
        if (std::ranges::none_of(state.entities[pair.second]->items, is_skinned)) continue;
        if (copy_ids.empty()) {
            for (const auto& [original, copy] : copies) copy_ids[state.ids[original]] = state.ids[copy];
        }
        Entities entities = *state.entities[pair.second];
        for (Entity& entity : entities.items) {
            if (!is_skinned(entity)) continue;
            for (NodeId& joint : std::get<Mesh>(entity.data).joints) {
                if (const auto copied = copy_ids.find(joint); copied != copy_ids.end()) joint = copied->second;
            }
        }
        transaction.editor.set<field::Entities>(pair.second, std::move(entities));
    }
}

void hold_emitters(Transaction& transaction, Slot slot) {
    const auto& state = transaction.state();
    if (state.entities[slot].empty()) return;
    Entities entities = *state.entities[slot];
    follow_pause(entities, state.traits[slot].paused, transaction.clock.time);
    transaction.editor.set<field::Entities>(slot, std::move(entities));
}

Status apply(Transaction& transaction, const op::Attach& command) {
    DIORAMA_LET(slot, transaction.resolve(command.node));
    if (auto valid = check_entity(transaction, command.entity); !valid)
        return std::move(valid).error().in_field("entity");
    Entity entity = command.entity;
    if (auto* emitter = std::get_if<Emitter>(&entity.data)) {
        emitter->started_at = transaction.clock.time;
        emitter->paused_at.reset();
    }
    Entities entities = *transaction.state().entities[slot];
    auto place =
        entity.name.empty() ? entities.items.end() : std::ranges::find(entities.items, entity.name, &Entity::name);
    if (place == entities.items.end()) {
        DIORAMA_LET(id, transaction.new_id(entity.id == EntityId{} ? std::nullopt : std::optional{entity.id}));
        place = entities.items.insert(place, Entity{.id = id});
    } else if (entity.id != EntityId{}) {
        transaction.discard_id(raw(entity.id));
    }
    DIORAMA_TRY(check_joints(transaction, entity, *place, "entity.joints"));
    transaction.receipt.entities.push_back(entity.id = place->id);
    *place = std::move(entity);
    return store(transaction, slot, std::move(entities));
}

Status apply(Transaction& transaction, const op::SetEntity& command) {
    DIORAMA_LET(found, find_entity(transaction, command.node, command.entity));
    Entity changed = found.entity();
    DIORAMA_TRY(copy_entity_fields(command.value, command.fields, changed));
    changed.id = found.entity().id;
    if (auto valid = check_entity(transaction, changed); !valid) return std::move(valid).error().in_field("value");
    DIORAMA_TRY(check_name_free(found.entities, changed));
    DIORAMA_TRY(check_joints(transaction, changed, found.entity(), "value.joints"));
    if (auto* emitter = std::get_if<Emitter>(&changed.data)) {
        const auto& running = std::get<Emitter>(found.entity().data);
        emitter->started_at = running.started_at;
        emitter->paused_at = running.paused_at;
    }
    found.entity() = std::move(changed);
    return store(transaction, found.slot, std::move(found.entities));
}

Status apply(Transaction& transaction, const op::Detach& command) {
    DIORAMA_LET(found, find_entity(transaction, command.node, command.entity));
    take_out(found);
    return store(transaction, found.slot, std::move(found.entities));
}

Status apply(Transaction& transaction, const op::MoveEntity& command) {
    DIORAMA_LET(found, find_entity(transaction, command.node, command.entity));
    DIORAMA_LET(target, transaction.resolve(command.to, "to"));
    Entity entity = take_out(found);
    DIORAMA_TRY(store(transaction, found.slot, std::move(found.entities)));
    Entities entities = *transaction.state().entities[target];
    DIORAMA_TRY(check_name_free(entities, entity));
    entities.items.push_back(std::move(entity));
    return store(transaction, target, std::move(entities));
}

}  // namespace diorama::protocol
