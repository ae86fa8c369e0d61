// The part of Reverter that changes the tree's shape.

#include <diorama/limits.hpp>
#include <ranges>

#include "protocol/support.hpp"
#include "server/undo/reverter.hpp"

namespace diorama::server {

Status Reverter::revive() {
    absl::flat_hash_map<NodeId, const DeadRow*> waiting;
    for (const DeadRow& row : batch_->dead) waiting[row.node] = &row;
    absl::flat_hash_set<NodeId> revived;
    std::vector<const DeadRow*> chain;
    for (const DeadRow& row : batch_->dead) {
        // The batch may have moved nodes before it destroyed them, so the order of their deaths is not enough.
        for (auto above = waiting.extract(row.node); above; above = waiting.extract(chain.back()->place.parent)) {
            chain.push_back(above.mapped());
        }
        for (; !chain.empty(); chain.pop_back()) {
            const DeadRow& next = *chain.back();
            const bool lives = editor_.scene().find(next.node).has_value();
            if (!lives && transaction_.find(next.place.parent)) {
                DIORAMA_TRY(revive(next));
                revived.insert(next.node);
            } else if (lives) {
                skip({.node = next.node});
            } else {
                if (!reported_missing_.contains(next.place.parent))
                    skip_missing(next.node, "parent", next.place.parent);
                reported_missing_.insert(next.node);
            }
        }
    }
    for (const DeadOrigin& dead : batch_->dead_origins) {
        if (revived.contains(dead.node)) origins_[key_of(dead.node, {dead.aspect})] = dead.origin;
    }
    for (const auto& clip : batch_->dead_clips) {
        if (revived.contains(clip->node)) scheduler_.put_back(clip);
    }
    return {};
}

Status Reverter::revive(const DeadRow& row) {
    DIORAMA_TRY(check_limit(state_.node_count + 1, limits::nodes, "nodes in a scene"));
    DIORAMA_LET(parent, transaction_.resolve(row.place.parent));
    protocol::NodeValues values = batch_->dead_values[row.values];
    values.entities = entities_to_revive(row.node, values.entities);
    editor_.create(row.node, parent, std::move(values), row.place.arrival);
    origins_[key_of(row.node, {Aspect::existence})] = row.origin;
    return transaction_.spend(1);
}

Status Reverter::move_back() {
    struct Move {
        const ParentRow* row;
        Slot slot;
        Slot parent;
    };
    std::vector<Move> moves;
    const auto& rows = batch_->rows<ParentRow>();
    for (const auto& row : std::views::reverse(rows)) {
        const auto slot = claim(row, ParentRow::property());
        const auto parent = transaction_.find(row.place.parent);
        if (slot && parent) moves.push_back({&row, *slot, *parent});
        if (slot && !parent) skip_missing(row.node, "parent", row.place.parent);
    }
    // A move may have to wait for another. Those that are left when none can go would form a cycle.
    const auto try_move = [&](const Move& move) {
        if (editor_.scene().contains(move.slot, move.parent)) return false;
        editor_.move(move.slot, move.parent, move.row->place.arrival);
        give_back(*move.row, ParentRow::property());
        return true;
    };
    for (bool moved = true; moved;) {
        moved = false;
        for (const Move& move : std::exchange(moves, {})) {
            DIORAMA_TRY(transaction_.spend(1));
            try_move(move) ? void(moved = true) : moves.push_back(move);
        }
    }
    for (const Move& move : moves) {
        // Blames the latest of the moves that put the old parent under the node.
        Revision latest{};
        for (Slot slot = move.parent; slot != move.slot && may_report(); slot = state_.parents[slot]) {
            latest = std::max(latest, writing(slot, {Aspect::parent}).origin);
        }
        skip(provenance_.obstacle(move.slot, {Aspect::parent}, latest));
    }
    for (const OrderRow& row : batch_->orders) {
        const auto slot = transaction_.find(row.node);
        if (slot && state_.arrivals[*slot] == row.left) editor_.move(*slot, state_.parents[*slot], row.arrival);
    }
    return {};
}

bool Reverter::holds_others_work(Slot slot) {
    const auto others = [&](const Property& property) {
        const Writing last = writing(slot, property);
        return last.origin > batch_->revision && !is_own(last) && !(last.exact && provenance_.was_tick(last.origin));
    };
    bool written = false;
    for (std::size_t aspect = 0; aspect < aspect_count && !written; ++aspect) {
        written = writing(slot, {static_cast<Aspect>(aspect)}).origin > batch_->revision;
    }
    // Listing the properties is dear, and most nodes have not been touched at all.
    for (const Property& property : written ? properties_of(state_, slot) : std::vector<Property>{}) {
        if (!others(property)) continue;
        skip(slot, property);
        return true;
    }
    auto author = scheduler_.other_author_on(slot, author_.user);
    if (author) skip({.node = state_.ids[slot], .user = std::move(*author)});
    return author.has_value();
}

Status Reverter::destroy_created() {
    std::vector<Slot> slots;
    for (const IdRange& run : batch_->created) {
        for (std::uint64_t id = run.first; id < run.end; ++id) {
            DIORAMA_TRY(transaction_.spend(1));
            const auto slot = transaction_.find(NodeId{id});
            if (!slot) skip_missing(NodeId{id}, "", NodeId{id});
            if (slot && !holds_others_work(*slot) && !holds_stranded(*slot)) slots.push_back(*slot);
        }
    }
    absl::flat_hash_set<Slot> doomed{slots.begin(), slots.end()};
    for (Slot slot : slots) {
        while (state_.families[slot].first_child == root_slot && doomed.erase(slot) == 1) {
            editor_.destroy(std::exchange(slot, state_.parents[slot]));
        }
    }
    for (const Slot slot : slots) {
        if (!doomed.contains(slot) || !may_report()) continue;
        const Writing put = writing(state_.families[slot].first_child, {Aspect::parent});
        Obstacle obstacle = provenance_.obstacle(slot, {Aspect::existence}, is_own(put) ? Revision{} : put.origin);
        obstacle.property = "children";
        skip(std::move(obstacle));
    }
    return {};
}

}  // namespace diorama::server
