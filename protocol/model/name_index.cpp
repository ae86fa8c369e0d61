#include "protocol/model/name_index.hpp"

namespace diorama::protocol {

bool NameLists::Equal::operator()(const Head& head, const Key& key) const {
    const auto& state = key.lists->state_;
    return head.hash == key.hash && state.names[head.slot] == key.name &&
           (!key.lists->by_parent_ || state.parents[head.slot] == key.parent);
}

NameLists::Key NameLists::key(std::string_view name, Slot parent) const {
    const auto hash = absl::Hash<std::pair<std::string_view, Slot>>{}({name, by_parent_ ? parent : root_slot});
    return {this, name, parent, static_cast<std::uint32_t>(hash)};
}

Slot NameLists::first(std::string_view name, Slot parent) const {
    const auto head = heads_.find(key(name, parent));
    return head == heads_.end() ? root_slot : head->slot;
}

Slot NameLists::add(Slot slot) {
    links_.reserve(state_.slot_end);
    const Key wanted = key(state_.names[slot], state_.parents[slot]);
    const auto head = heads_.lazy_emplace(wanted, [&](const auto& construct) { construct(Head{slot, wanted.hash}); });
    if (head->slot == slot) return root_slot;
    const Slot second = std::exchange(head->slot, slot);
    links_.edit(slot).next = second;
    links_.edit(second).previous = slot;
    return second;
}

Slot NameLists::remove(Slot slot) {
    const auto [next, previous] = links_.take(slot);
    if (next != root_slot) links_.edit(next).previous = previous;
    if (previous != root_slot) {
        links_.edit(previous).next = next;
        return previous;
    }
    const auto head = heads_.find(Head{slot, key(state_.names[slot], state_.parents[slot]).hash});
    if (next == root_slot) {
        heads_.erase(head);
    } else {
        head->slot = next;
    }
    return next;
}

void NameIndex::add(Slot slot) {
    if (state_.names[slot].empty()) return;
    const Slot twin = by_name_.add(slot);
    if (twin == root_slot) return;
    if (by_name_.next(twin) == root_slot) by_parent_.add(twin);
    by_parent_.add(slot);
}

void NameIndex::remove(Slot slot) {
    if (state_.names[slot].empty()) return;
    const Slot twin = by_name_.remove(slot);
    if (twin == root_slot) return;
    by_parent_.remove(slot);
    if (by_name_.alone(twin)) by_parent_.remove(twin);
}

void NameIndex::before_move(Slot slot) {
    if (shares_name(slot)) by_parent_.remove(slot);
}

void NameIndex::after_move(Slot slot) {
    if (shares_name(slot)) by_parent_.add(slot);
}

std::optional<std::pair<Slot, bool>> NameIndex::find(std::string_view name) const {
    const Slot first = by_name_.first(name, root_slot);
    if (first == root_slot) return std::nullopt;
    return std::pair{first, by_name_.alone(first)};
}

std::vector<Slot> NameIndex::children_named(Slot parent, std::string_view name, std::size_t most) const {
    const auto found = find(name);
    if (!found) return {};
    if (const auto [slot, unique] = *found; unique) {
        return state_.parents[slot] == parent ? std::vector{slot} : std::vector<Slot>{};
    }
    std::vector<Slot> children;
    for (Slot slot = by_parent_.first(name, parent); slot != root_slot && children.size() < most;
         slot = by_parent_.next(slot)) {
        children.push_back(slot);
    }
    return children;
}

}  // namespace diorama::protocol
