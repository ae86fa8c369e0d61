#include "server/stream/planner.hpp"

namespace diorama::server {
namespace {

using protocol::Detail;

/// Climbs until it meets a view's root, the top, or a node it has answered for, and answers for all on the way.
template <class Key>
bool is_member(Key node, absl::flat_hash_map<Key, bool>& answers, auto&& is_root, auto&& parent_of) {
    std::vector<Key> way;
    bool member = false;
    for (std::optional<Key> at = node; at; at = parent_of(*at)) {
        const auto known = answers.find(*at);
        member = known == answers.end() ? is_root(*at) : known->second;
        if (member || known != answers.end()) break;
        way.push_back(*at);
    }
    for (const Key step : way) answers.emplace(step, member);
    return member;
}

}  // namespace

Planner::Planner(const protocol::Scene& scene, const ChangeIndex& index, const Baseline& from, const View& to)
    : scene_{scene}, state_{scene.state()}, index_{index}, from_{from}, to_{to} {
    for (auto entry = std::ranges::upper_bound(index.departures, from.revision, {}, &Departure::revision);
         entry != index.departures.end(); ++entry) {
        if (entry->born > from.revision) continue;
        if (old_parents_.emplace(entry->node, entry->parent).second) departed_.push_back(entry->node);
    }
    const auto find_ancestors = [&](const View& view, absl::flat_hash_set<NodeId>& found, auto&& parent_of) {
        if (view.whole()) return;
        found.insert(root_id);
        for (const NodeId root : view.roots) {
            for (auto above = parent_of(root); above && found.insert(*above).second; above = parent_of(*above)) {
                ancestors_.push_back(*above);
            }
        }
    };
    find_ancestors(from.view, ancestors_then_, [&](NodeId node) { return parent_then(node); });
    find_ancestors(to, ancestors_now_, [&](NodeId node) {
        const auto slot = scene.find(node);
        return slot ? std::optional{state_.ids[state_.parents[*slot]]} : std::nullopt;
    });
}

std::optional<NodeId> Planner::parent_then(NodeId node) const {
    if (const auto old = old_parents_.find(node); old != old_parents_.end()) return old->second;
    const auto slot = scene_.find(node);
    if (!slot || *slot == root_slot || is_new(*slot)) return std::nullopt;
    return state_.ids[state_.parents[*slot]];
}

Planner::Role Planner::role_then(NodeId node) {
    if (node != root_id && !parent_then(node)) return Role::outside;
    const auto is_root = [&](NodeId id) { return from_.view.has_root(id); };
    if (from_.view.whole() || is_member(node, member_then_, is_root, [&](NodeId id) { return parent_then(id); })) {
        return Role::member;
    }
    return ancestors_then_.contains(node) ? Role::ancestor : Role::outside;
}

Planner::Role Planner::role_now(Slot slot) {
    const auto is_root = [&](Slot at) { return to_.has_root(state_.ids[at]); };
    const auto parent_of = [&](Slot at) { return at == root_slot ? std::nullopt : std::optional{state_.parents[at]}; };
    if (to_.whole() || is_member(slot, member_now_, is_root, parent_of)) return Role::member;
    return ancestors_now_.contains(state_.ids[slot]) ? Role::ancestor : Role::outside;
}

Planner::Fate Planner::fate(NodeId node) {
    const auto slot = scene_.find(node);
    if (!slot) return Fate::destroyed;
    return role_now(*slot) == Role::outside ? Fate::left : Fate::stayed;
}

bool Planner::sees(NodeId node) {
    if (node == root_id) return !to_.confined;
    if (to_.whole()) return true;
    const auto slot = scene_.find(node);
    return (slot ? role_now(*slot) : role_then(node)) == Role::member;
}

Plan Planner::plan(Detail detail) {
    add_new_nodes();
    // A node's role changes only if it, or a node above it, is among these.
    const std::vector<NodeId> top{root_id};
    const std::array<const std::vector<NodeId>*, 5> suspects{&top, &ancestors_, &from_.view.roots, &to_.roots,
                                                             &departed_};
    const bool all_stay_members = from_.view.whole() && to_.whole();
    for (const auto* nodes : suspects) {
        for (const NodeId node : *nodes) {
            if (!all_stay_members) add_if_entered(node);
            add_if_gone(node);
        }
    }
    add_changed(index_.places, Detail::transform, plan_.placed);
    protocol::for_each_field([&]<class Field>(Field) {
        if (Field::detail <= detail)
            add_changed(index_.fields[Field::index], Field::detail, plan_.changed[Field::index]);
    });
    return std::move(plan_);
}

void Planner::add_new_nodes() {
    index_.births.for_each_after(from_.revision, [&](Slot slot) {
        if (!state_.alive(slot)) return;
        const Role role = role_now(slot);
        if (role != Role::outside) (role == Role::member ? plan_.members : plan_.ancestors).push_back(slot);
    });
}

void Planner::add_if_entered(NodeId node) {
    const auto top = scene_.find(node);
    if (!top || is_new(*top)) return;
    const Role now = role_now(*top);
    const Role then = role_then(node);
    if (now == then || now == Role::outside) return;
    if (now == Role::member) {
        state_.walk(*top, [&](Slot slot) {
            // What lies under a node that is passed over got there by a move of its own, or is there already.
            if (is_new(slot) || role_then(state_.ids[slot]) == Role::member) return false;
            if (!entered_.insert(slot).second) return false;
            plan_.members.push_back(slot);
            return true;
        });
    } else if (entered_.insert(*top).second) {
        plan_.ancestors.push_back(*top);
        if (then == Role::member) state_.for_each_child(*top, [&](Slot child) { add_if_gone(state_.ids[child]); });
    }
}

void Planner::add_if_gone(NodeId node) {
    const Fate own = fate(node);
    if (own == Fate::stayed || role_then(node) == Role::outside) return;
    // The replica still has the node under its old parent, and gives it that parent's fate unless told otherwise.
    if (own == fate(*parent_then(node)) || !gone_.insert(node).second) return;
    (own == Fate::left ? plan_.left : plan_.destroyed).push_back(node);
}

void Planner::add_changed(const protocol::Stamps& stamps, Detail detail, std::vector<Slot>& slots) {
    const Role least = detail == Detail::transform ? Role::ancestor : Role::member;
    const bool whole = to_.whole() && entered_.empty();
    // Most ticks only move nodes, and then two reads of each can be spared.
    const bool same_nodes = index_.births.newest() <= from_.revision && departed_.empty();
    stamps.for_each_after(from_.revision, [&](Slot slot) {
        if (!same_nodes && (!state_.alive(slot) || is_new(slot))) return;
        if (whole || (!entered_.contains(slot) && role_now(slot) >= least)) slots.push_back(slot);
    });
}

}  // namespace diorama::server
