#include "server/mirror/tree_copier.hpp"

#include <algorithm>

#include "protocol/delta/applier.hpp"
#include "protocol/delta/rows.hpp"
#include "protocol/model/identical.hpp"
#include "protocol/support.hpp"

namespace diorama::server {
namespace {

constexpr Slot no_slot = ~Slot{0};

Error misfit(std::string_view problem) { return make_error(Errc::malformed, "the owner's delta {}", problem); }

bool is_emitter(const Entity& entity) { return std::holds_alternative<Emitter>(entity.data); }

}  // namespace

Result<bool> TreeCopier::apply(const protocol::Delta& delta) {
    changed_ = false;
    editor_.stamp_with(delta.revision);
    editor_.begin();
    auto copied = copy(delta);
    editor_.commit();
    if (!copied) return std::move(copied).error();
    return changed_ || editor_.changed();
}

Status TreeCopier::copy(const protocol::Delta& delta) {
    const protocol::Changes& changes = delta.changes;
    bool even = true;
    protocol::for_each_change_column(
        [&](auto rows) { even &= (changes.*rows).size() == (changes.*rows).values.size(); });
    if (!even) return misfit("has a column whose handles and values differ in number");

    DIORAMA_LET(rebound, bind(changes));
    Status outcome = place(changes, delta.snapshot);
    protocol::for_each_field([&]<class Field>(Field) {
        if (outcome && Field::detail <= protocol::Detail::shared) outcome = set_values<Field>(changes, rebound);
    });
    DIORAMA_TRY(std::move(outcome));

    // Removal comes last: a child may have been moved out of a subtree that then died.
    for (const NodeId id : changes.destroyed) {
        if (id == root_id) return misfit("removes the root");
        if (const auto slot = editor_.scene().find(id)) editor_.destroy(*slot);
    }
    if (delta.snapshot) destroy_unbound(changes);
    return {};
}

Result<Slot> TreeCopier::slot_of(protocol::Handle handle) const {
    const Slot slot = handle < slots_.size() ? slots_[handle] : no_slot;
    if (slot == no_slot || !editor_.state().alive(slot)) return misfit("uses a handle that is not bound");
    return slot;
}

Result<std::vector<Slot>> TreeCopier::bind(const protocol::Changes& changes) {
    std::vector<Slot> rebound;
    for (std::size_t row = 0; row < changes.bound.size(); ++row) {
        const protocol::Handle handle = changes.bound.nodes[row];
        if (handle >= protocol::handle_end) return misfit("binds a handle that is too large");
        if (handle >= slots_.size()) slots_.resize(std::size_t{handle} + 1, no_slot);
        if (const auto slot = editor_.scene().find(changes.bound.values[row])) {
            rebound.push_back(slots_[handle] = *slot);
        } else {
            // Its parent may come later, so it waits under the root.
            slots_[handle] = editor_.create(changes.bound.values[row], root_slot, {}, 0);
            editor_.index().births.mark(slots_[handle], editor_.revision());
        }
    }
    return rebound;
}

Status TreeCopier::place(const protocol::Changes& changes, bool only_if_different) {
    for (std::size_t row = 0; row < changes.places.size(); ++row) {
        const protocol::Place& place = changes.places.values[row];
        DIORAMA_LET(slot, slot_of(changes.places.nodes[row]));
        const auto parent = editor_.scene().find(place.parent);
        if (!parent || slot == root_slot || slot == *parent) return misfit("places a node where it cannot be");
        if (only_if_different && protocol::place_of(editor_.state(), slot) == place) continue;
        // This may pass through a cycle, which the links do not mind.
        editor_.move(slot, *parent, place.arrival);
    }
    return {};
}

template <class Field>
Status TreeCopier::set_values(const protocol::Changes& changes, const std::vector<Slot>& rebound) {
    static const protocol::NodeValues defaults;
    const auto& column = changes.*Field::column;
    std::vector<bool> given(rebound.empty() ? 0 : editor_.state().slot_end);
    for (std::size_t row = 0; row < column.size(); ++row) {
        DIORAMA_LET(slot, slot_of(column.nodes[row]));
        set_value<Field>(slot, column.values[row]);
        if (!rebound.empty()) given[slot] = true;
    }
    for (const Slot slot : rebound) {
        if (!given[slot]) set_value<Field>(slot, Field::get(defaults));
    }
    return {};
}

// Editor::set() would take -0 for 0, and log old values for a rollback that never comes.
template <class Field>
void TreeCopier::set_value(Slot slot, const typename Field::Value& value) {
    const auto& old_value = Field::get(editor_.state(), slot);
    if (protocol::identical(old_value, value)) return;
    changed_ = true;
    ChangeIndex& index = editor_.index();
    if (index.births[slot] != editor_.revision()) index.mark<Field>(slot, editor_.revision(), old_value);
    Field::set(editor_.scene(), slot, value);
    if constexpr (std::is_same_v<Field, field::Entities>) {
        const NodeId id = editor_.state().ids[slot];
        emitting_.erase(id);
        if (std::ranges::any_of(value->items, is_emitter)) emitting_.insert(id);
    }
}

void TreeCopier::destroy_unbound(const protocol::Changes& changes) {
    const protocol::SceneState& state = editor_.state();
    std::vector<bool> kept(state.slot_end);
    for (const protocol::Handle handle : changes.bound.nodes) kept[slots_[handle]] = true;
    for (Slot slot = 1; slot < state.slot_end; ++slot) {
        if (state.alive(slot) && !kept[slot]) editor_.destroy(slot);
    }
}

bool TreeCopier::has_emitters() {
    std::erase_if(emitting_, [&](NodeId id) { return !editor_.scene().find(id); });
    return !emitting_.empty();
}

}  // namespace diorama::server
