// The part of Reverter that deals with entities, which can move between nodes, and must never be on two.

#include <diorama/limits.hpp>
#include <map>

#include "protocol/edit/entities.hpp"
#include "protocol/support.hpp"
#include "server/undo/reverter.hpp"

namespace diorama::server {
namespace {

Shared<Entities> shared_unless_empty(Entities entities) {
    return entities.items.empty() ? Shared<Entities>{} : Shared{std::move(entities)};
}

/// One that goes back to its position can shift those that went before it. The rows are by rising position.
Entities in_old_order(const Entities& entities, const std::vector<const EntityRow*>& rows) {
    Entities ordered = entities;
    auto& items = ordered.items;
    std::erase_if(
        items, [&](const Entity& entity) { return std::ranges::find(rows, entity.id, &EntityRow::id) != rows.end(); });
    for (const EntityRow* row : rows) {
        items.insert(items.begin() + static_cast<std::ptrdiff_t>(std::min(row->position, items.size())),
                     *std::ranges::find(entities.items, row->id, &Entity::id));
    }
    return ordered;
}

}  // namespace

Shared<Entities> Reverter::entities_to_revive(NodeId node, const Shared<Entities>& entities) {
    Entities free;
    for (std::size_t position = 0; position < entities->items.size(); ++position) {
        const Entity& entity = entities->items[position];
        if (editor_.scene().find(entity.id) || !protocol::check_entity(transaction_, entity)) {
            withheld_.push_back({{node}, entity.id, position, Entities{{entity}}});
        } else {
            free.items.push_back(entity);
        }
    }
    return free.items.size() == entities->items.size() ? entities : shared_unless_empty(std::move(free));
}

Status Reverter::remove_entities() {
    const auto& rows = batch_->rows<EntityRow>();
    // One that was moved stays where it is, if it cannot go back.
    absl::flat_hash_set<EntityId> homeless;
    for (const EntityRow& row : rows) {
        if (!row.old.empty() && !transaction_.find(row.node)) homeless.insert(row.id);
    }
    for (const EntityRow& row : rows) {
        if (!row.old.empty() || homeless.contains(row.id)) continue;
        const auto slot = claim(row, row.property());
        if (!slot) continue;
        Entities entities = *state_.entities[*slot];
        DIORAMA_TRY(transaction_.spend(entities.items.size()));
        std::erase_if(entities.items, [&](const Entity& entity) { return entity.id == row.id; });
        editor_.set<field::Entities>(*slot, shared_unless_empty(std::move(entities)));
        give_back(row, row.property());
    }
    return {};
}

Status Reverter::put_back_entities() {
    for (const EntityRow& row : std::exchange(withheld_, {})) {
        const auto slot = transaction_.find(row.node);
        if (slot && !put_back(*slot, row)) skip({row.node, name_of(row.property()), {"null"}});
    }
    // A node's rows run from its last entity to its first.
    const auto& rows = batch_->rows<EntityRow>();
    std::map<Slot, std::vector<const EntityRow*>> returned;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
        const auto slot = row->old.empty() ? std::nullopt : claim(*row, row->property());
        if (!slot) continue;
        DIORAMA_TRY(transaction_.spend(state_.entities[*slot]->items.size()));
        if (put_back(*slot, *row)) {
            give_back(*row, row->property());
            returned[*slot].push_back(&*row);
        } else {
            skip(provenance_.obstacle(*slot, row->property(), {}));
        }
    }
    for (const auto& [slot, own] : returned) {
        if (own.size() > 1) editor_.set<field::Entities>(slot, in_old_order(*state_.entities[slot], own));
    }
    return {};
}

bool Reverter::put_back(Slot slot, const EntityRow& row) {
    const Entity& old = row.old->items.front();
    // Its assets may have been collected since.
    if (editor_.scene().find(row.id).value_or(slot) != slot || !protocol::check_entity(transaction_, old)) return false;
    Entities entities = *state_.entities[slot];
    auto& items = entities.items;
    std::erase_if(items, [&](const Entity& entity) { return entity.id == row.id; });
    const bool name_taken = !old.name.empty() && std::ranges::find(items, old.name, &Entity::name) != items.end();
    if (name_taken || items.size() >= limits::entities_per_node) return false;
    items.insert(items.begin() + static_cast<std::ptrdiff_t>(std::min(row.position, items.size())), old);
    editor_.set<field::Entities>(slot, std::move(entities));
    // Unless the batch also changed that, which is reverted later, the emitter follows its node's pause.
    const auto& attributes = batch_->rows<AttributeRow>();
    if (std::holds_alternative<Emitter>(old.data) &&
        std::ranges::find(attributes, row.node, &Row::node) == attributes.end()) {
        protocol::hold_emitters(transaction_, slot);
    }
    return true;
}

}  // namespace diorama::server
