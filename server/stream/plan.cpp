#include "server/stream/plan.hpp"

#include "protocol/delta/rows.hpp"

namespace diorama::server {
namespace {

using protocol::Detail;
using protocol::heap_bytes;

constexpr std::size_t plain_node_bytes = 96;

/// In the columns that most whole nodes have a row in.
void make_room(protocol::Changes& changes, std::size_t rows) {
    const auto each = [&](auto&... column) { (column.make_room(rows), ...); };
    each(changes.bound, changes.places, changes.names, changes.positions, changes.orientations);
}

std::size_t add_node(protocol::Changes& changes, const protocol::SceneState& state, Slot slot, Detail detail) {
    protocol::add_whole(changes, state, slot, detail);
    return plain_node_bytes + heap_bytes(state.names[slot]) + heap_bytes(state.attributes[slot]) +
           heap_bytes(state.metadata[slot]) + heap_bytes(state.entities[slot]);
}

}  // namespace

Plan plan_snapshot(const protocol::SceneState& state, const std::vector<Slot>& roots) {
    Plan plan;
    if (roots == std::vector{root_slot}) {
        for (Slot slot = 0; slot < state.slot_end; ++slot) {
            if (state.alive(slot)) plan.members.push_back(slot);
        }
        return plan;
    }
    std::vector<bool> listed(state.slot_end);
    const auto list = [&](Slot slot, std::vector<Slot>& slots) {
        if (listed[slot]) return false;
        listed[slot] = true;
        slots.push_back(slot);
        return true;
    };
    for (const Slot root : roots) state.walk(root, [&](Slot slot) { return list(slot, plan.members); });
    list(root_slot, plan.ancestors);
    for (const Slot root : roots) {
        for (Slot above = state.parents[root]; list(above, plan.ancestors);) above = state.parents[above];
    }
    return plan;
}

protocol::Changes PlanWriter::next(const protocol::SceneState& state, std::size_t bytes_max) {
    protocol::Changes changes;
    const std::size_t whole = plan_.ancestors.size() + plan_.members.size();
    make_room(changes, std::min(whole - std::min(whole, written_), bytes_max / plain_node_bytes + 1));
    std::size_t bytes = 0;
    std::size_t list_start = 0;
    const auto write = [&](const auto& list, auto&& add) {
        for (; bytes < bytes_max && written_ < list_start + list.size(); ++written_) {
            bytes += add(list[written_ - list_start]);
        }
        list_start += list.size();
    };
    const auto write_ids = [&](const std::vector<NodeId>& from, std::vector<NodeId>& to) {
        write(from, [&](NodeId id) {
            to.push_back(id);
            return sizeof(id);
        });
    };

    write(plan_.ancestors, [&](Slot slot) { return add_node(changes, state, slot, Detail::transform); });
    write(plan_.members, [&](Slot slot) {
        // A parent's id is the one value that may lie anywhere.
        constexpr std::size_t ahead = 16;
        if (const std::size_t later = written_ - list_start + ahead; later < plan_.members.size()) {
            __builtin_prefetch(&state.ids[state.parents[plan_.members[later]]]);
        }
        return add_node(changes, state, slot, detail_);
    });
    write(plan_.placed, [&](Slot slot) {
        changes.places.add(slot, protocol::place_of(state, slot));
        return sizeof(slot) + sizeof(protocol::Place);
    });
    protocol::for_each_field([&]<class Field>(Field) {
        write(plan_.changed[Field::index], [&](Slot slot) {
            const auto& value = Field::get(state, slot);
            (changes.*Field::column).add(slot, value);
            return sizeof(slot) + sizeof(value) + heap_bytes(value);
        });
    });
    write_ids(plan_.destroyed, changes.destroyed);
    write_ids(plan_.left, changes.left);
    done_ = written_ == list_start;
    return changes;
}

}  // namespace diorama::server
