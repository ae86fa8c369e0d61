#include <absl/container/flat_hash_map.h>

#include "protocol/edit/commands.hpp"
#include "protocol/edit/entities.hpp"
#include "protocol/edit/properties.hpp"
#include "protocol/model/order.hpp"
#include "protocol/model/path.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

const Properties no_properties;

Result<NodeValues> copy_of(Transaction& transaction, Slot slot) {
    const auto& state = transaction.state();
    NodeValues values{state.names[slot], state.poses[slot], state.initial(slot), state.attributes[slot],
                      state.metadata[slot]};
    if (state.entities[slot]->items.empty()) return values;
    Entities entities = *state.entities[slot];
    for (Entity& entity : entities.items) {
        DIORAMA_LET(id, transaction.new_id<EntityId>());
        transaction.receipt.entities.push_back(entity.id = id);
    }
    values.entities = std::move(entities);
    return values;
}

}  // namespace

Status apply(Transaction& transaction, const op::Create& command) {
    DIORAMA_LET(parent, transaction.resolve_or_root(command.parent, "parent"));
    DIORAMA_TRY(create_node(transaction, parent, command.id, {}, command.properties));
    return {};
}

Status apply(Transaction& transaction, const op::Set& command) {
    DIORAMA_LET(slot, transaction.resolve(command.node));
    return set_properties(transaction, slot, command.properties);
}

Status apply(Transaction& transaction, const op::Ensure& command) {
    auto names = split_path(command.path);
    if (!names) return std::move(names).error().in_field("path");
    if (const auto& name = command.properties.name; name && !names->empty() && *name != names->back()) {
        return invalid_field("name", "must be the last name of the path, or be left out");
    }
    DIORAMA_LET(slot, transaction.resolve_or_root({}, "path"));
    for (std::string& name : *names) {
        DIORAMA_TRY(transaction.spend(1));
        const auto found = transaction.editor.scene().children_named(slot, name, 2);
        if (found.size() > 1) {
            return make_error(Errc::ambiguous_name, "several siblings are named {}", quote(name)).in_field("path");
        }
        if (!found.empty()) {
            slot = found.front();
            continue;
        }
        const bool last = &name == &names->back();
        DIORAMA_LET(created, create_node(transaction, slot, {}, {.name = std::move(name)},
                                         last ? command.properties : no_properties));
        if (last) return {};
        slot = created;
    }
    return set_properties(transaction, slot, command.properties);
}

Status apply(Transaction& transaction, const op::Destroy& command) {
    DIORAMA_LET(slot, resolve_below_root(transaction, command.node, "destroyed"));
    DIORAMA_TRY(transaction.check_below_top(slot, "destroyed"));
    return transaction.spend(transaction.editor.destroy(slot));
}

Status apply(Transaction& transaction, const op::Clone& command) {
    const auto& state = transaction.state();
    DIORAMA_LET(top, resolve_below_root(transaction, command.node, "cloned"));
    if (command.parent.empty()) DIORAMA_TRY(transaction.check_below_top(top, "cloned beside itself"));
    DIORAMA_LET(parent, command.parent.empty() ? state.parents[top] : transaction.resolve(command.parent, "parent"));

    absl::flat_hash_map<Slot, Slot> copy_slots{{state.parents[top], parent}};
    std::vector<std::pair<Slot, Slot>> copies;
    // Listed first, since the copy may go inside the original. In this order the siblings arrive as theirs did.
    for (const Slot original : listing_order(state, top)) {
        const bool is_top = original == top;
        DIORAMA_LET(values, copy_of(transaction, original));
        DIORAMA_LET(copy,
                    create_node(transaction, copy_slots[state.parents[original]], is_top ? command.id : std::nullopt,
                                std::move(values), is_top ? command.properties : no_properties));
        DIORAMA_TRY(transaction.spend(1));
        if (state.families[original].first_child != root_slot) copy_slots[original] = copy;
        copies.emplace_back(original, copy);
    }
    follow_copied_joints(transaction, copies);
    return transaction.editor.observer().on_clone(transaction, copies);
}

Status apply(Transaction& transaction, const op::Pause& command) {
    DIORAMA_LET(slot, transaction.resolve(command.node));
    return set_properties(transaction, slot, {.paused = true});
}

Status apply(Transaction& transaction, const op::Resume& command) {
    DIORAMA_LET(slot, transaction.resolve(command.node));
    return set_properties(transaction, slot, {.paused = false});
}

}  // namespace diorama::protocol
