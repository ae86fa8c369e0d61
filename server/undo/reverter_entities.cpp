// The part of Reverter that deals with entities, which can move between nodes, and must never be on two.

#include <diorama/limits.hpp>
#include <map>
#include <ranges>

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

void Reverter::strand_homeless() {
    for (const DeadRow& row : batch_->dead) {
        const auto& entities = batch_->dead_values[row.values].entities->items;
        if (entities.empty() || transaction_.find(row.node)) continue;
        for (const Entity& entity : entities) stranded_.insert(entity.id);
    }
    for (const EntityRow& row : withheld_) {
        if (!protocol::check_entity(transaction_, row.old->items.front())) stranded_.insert(row.id);
    }
}

// This is settled before any entity is taken from its node, so that none is left with nowhere to go.
void Reverter::find_stranded() {
    stranded_.clear();
    strand_homeless();
    const auto& rows = batch_->rows<EntityRow>();
    absl::flat_hash_map<std::pair<NodeId, EntityId>, Slot> revertible;
    for (const EntityRow& row : rows) {
        const auto slot = transaction_.find(row.node);
        if (slot && may_revert(*slot, row, row.property())) revertible[std::pair{row.node, row.id}] = *slot;
    }
    // By the entity whose name each needs.
    absl::flat_hash_map<EntityId, EntityId> heirs;
    absl::flat_hash_map<Slot, std::size_t> newcomers;
    for (const auto& row : std::views::reverse(rows)) {
        if (row.old.empty()) continue;
        const Entity& old = row.old->items.front();
        const auto home = revertible.find(std::pair{row.node, row.id});
        // Its assets may have been collected since.
        if (home == revertible.end() || !protocol::check_entity(transaction_, old)) {
            stranded_.insert(row.id);
            continue;
        }
        const Slot slot = home->second;
        const auto& items = state_.entities[slot]->items;
        const std::optional<Slot> holder = editor_.scene().find(row.id);
        if (holder != slot) ++newcomers[slot];
        const bool comes_from_another = holder.value_or(slot) != slot;
        if (comes_from_another && items.size() + newcomers[slot] > limits::entities_per_node) stranded_.insert(row.id);

        const auto namesake = old.name.empty() ? items.end() : std::ranges::find(items, old.name, &Entity::name);
        if (namesake == items.end() || namesake->id == row.id) continue;
        if (revertible.contains(std::pair{row.node, namesake->id})) {
            heirs[namesake->id] = row.id;
        } else {
            stranded_.insert(row.id);
        }
    }
    for (const auto& [namesake, heir] : heirs) {
        if (!stranded_.contains(namesake)) continue;
        for (EntityId next = heir; stranded_.insert(next).second && heirs.contains(next);) next = heirs.at(next);
    }
}

bool Reverter::holds_stranded(Slot slot) {
    const auto& items = state_.entities[slot]->items;
    const auto found = std::ranges::find_if(items, [&](const Entity& entity) { return stranded_.contains(entity.id); });
    if (found == items.end()) return false;
    if (may_report()) skip(provenance_.obstacle(slot, Property::entity(found->id), {}));
    return true;
}

Status Reverter::remove_entities() {
    for (const EntityRow& row : batch_->rows<EntityRow>()) {
        if (!row.old.empty() || stranded_.contains(row.id)) continue;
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
    for (const auto& row : std::views::reverse(rows)) {
        const auto slot = row.old.empty() ? std::nullopt : claim(row, row.property());
        if (!slot) continue;
        DIORAMA_TRY(transaction_.spend(state_.entities[*slot]->items.size()));
        if (put_back(*slot, row)) {
            give_back(row, row.property());
            returned[*slot].push_back(&row);
        } else {
            skip(provenance_.obstacle(*slot, row.property(), {}));
        }
    }
    for (const auto& [slot, own] : returned) {
        if (own.size() > 1) editor_.set<field::Entities>(slot, in_old_order(*state_.entities[slot], own));
    }
    return {};
}

bool Reverter::put_back(Slot slot, const EntityRow& row) {
    const Entity& old = row.old->items.front();
    if (stranded_.contains(row.id) || editor_.scene().find(row.id).value_or(slot) != slot) return false;
    Entities entities = *state_.entities[slot];
    auto& items = entities.items;
    std::erase_if(items, [&](const Entity& entity) { return entity.id == row.id; });
    if (items.size() >= limits::entities_per_node) return false;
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
