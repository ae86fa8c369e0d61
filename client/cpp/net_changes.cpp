#include "client/cpp/net_changes.hpp"

#include <algorithm>
#include <ranges>

namespace diorama::client {
namespace {

using protocol::ChangeReport;

void add_parts(NodeChange::Parts& parts, const NodeChange::Parts& more) {
    parts.parent |= more.parent;
    parts.order |= more.order;
    protocol::for_each_field([&]<class Field>(Field) {
        if constexpr (Field::part != nullptr) parts.*Field::part |= more.*Field::part;
    });
}

}  // namespace

void NetChanges::add(ChangeReport::Earlier shown) {
    if (positions_.try_emplace(shown.id, nodes_.size()).second) nodes_.push_back({std::move(shown)});
}

NetChanges::Remembered* NetChanges::find(NodeId id) {
    const auto position = positions_.find(id);
    return position == positions_.end() ? nullptr : &nodes_[position->second];
}

void NetChanges::remember(const protocol::Scene& scene, NodeId id) {
    const auto slot = scene.find(id);
    add(slot ? ChangeReport::picture(scene.state(), *slot) : ChangeReport::Earlier{.id = id});
}

void NetChanges::see_confirmed(const protocol::Scene& scene) {
    for (auto& node : nodes_) {
        const auto slot = scene.find(node.shown.id);
        const std::uint64_t arrival = slot ? scene.state().arrivals[*slot] : 0;
        if (node.shown.existed && arrival != node.shown.place.arrival) node.confirmed_arrival = arrival;
    }
}

/// Each prediction, and then the server, gives a placed node another arrival number. Its order has not changed if it
/// is still after the siblings that it was put after.
void NetChanges::find_kept_order(const protocol::Scene& scene) {
    std::vector<Remembered*> placed;
    for (auto& node : nodes_) {
        if (node.confirmed_arrival) placed.push_back(&node);
    }
    std::ranges::sort(placed, {}, [](const Remembered* node) { return node->shown.place.arrival; });

    const auto& state = scene.state();
    absl::flat_hash_map<NodeId, std::uint64_t> latest_by_parent;
    for (auto* const node : placed) {
        const auto slot = scene.find(node->shown.id);
        if (!slot || state.ids[state.parents[*slot]] != node->shown.place.parent) continue;
        auto& latest = latest_by_parent[node->shown.place.parent];
        node->keeps_order = state.arrivals[*slot] > std::max(latest, node->confirmed_arrival.value_or(0));
        if (node->keeps_order) latest = state.arrivals[*slot];
    }
}

void NetChanges::compare(const protocol::Scene& scene, std::vector<NodeChange>& out) const {
    for (const auto& node : nodes_) {
        const auto slot = scene.find(node.shown.id);
        if (!slot) continue;
        auto shown = node.shown;
        shown.slot = *slot;
        if (node.keeps_order) shown.place.arrival = scene.state().arrivals[*slot];
        ChangeReport::compare(shown, scene.state(), out);
    }
}

/// For a node that the delta and a new prediction have both changed, so that it is told of once.
void NetChanges::fold_into_predicted(std::vector<NodeChange>& confirmed, std::vector<NodeChange>& predicted) {
    // A node's own entry comes before those of its entities.
    absl::flat_hash_map<NodeId, NodeChange*> by_node;
    for (auto& change : predicted) by_node.try_emplace(change.node, &change);
    std::erase_if(confirmed, [&](const NodeChange& change) {
        const auto later = by_node.find(change.node);
        if (later == by_node.end()) return false;
        if (change.kind == NodeChange::Kind::created) add({.id = change.node});
        if (later->second->kind == NodeChange::Kind::destroyed) return true;
        if (change.kind != NodeChange::Kind::changed) return false;
        add_parts(later->second->what, change.what);
        return true;
    });
}

std::vector<NodeChange> NetChanges::finish(const protocol::Scene& scene, std::vector<NodeChange> confirmed,
                                           std::vector<NodeChange> predicted) {
    if (nodes_.empty() && predicted.empty()) return confirmed;
    fold_into_predicted(confirmed, predicted);

    std::vector<NodeChange> changes;
    std::vector<NodeChange> removals;
    const auto sort_out = [&](NodeChange& change) {
        auto* const known = find(change.node);
        if (change.kind != NodeChange::Kind::destroyed && change.kind != NodeChange::Kind::left) {
            if (!known) changes.push_back(std::move(change));
        } else if (!known) {
            removals.push_back(std::move(change));
        } else if (known->shown.existed && !scene.find(change.node) && !std::exchange(known->told_gone, true)) {
            change.name = known->shown.values.name;
            removals.push_back(std::move(change));
        }
    };
    std::ranges::for_each(confirmed, sort_out);
    std::ranges::for_each(predicted, sort_out);
    find_kept_order(scene);
    compare(scene, changes);

    // Those that only ever were predictions. Backwards, since children come before their parents.
    for (const auto& node : std::views::reverse(nodes_)) {
        if (!node.shown.existed || node.told_gone || scene.find(node.shown.id)) continue;
        changes.push_back({.kind = NodeChange::Kind::destroyed, .node = node.shown.id, .name = node.shown.values.name});
    }
    std::ranges::move(removals, std::back_inserter(changes));
    nodes_.clear();
    positions_.clear();
    return changes;
}

}  // namespace diorama::client
