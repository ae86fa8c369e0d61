#include "server/stream/whereabouts.hpp"

#include <absl/container/flat_hash_set.h>

namespace diorama::server {

Whereabouts::Whereabouts(const protocol::Scene& scene, const ChangeIndex& index, const View& view, Revision since)
    : scene_{scene}, index_{index}, view_{view} {
    for (auto entry = std::ranges::upper_bound(index.departures, since, {}, &Departure::revision);
         entry != index.departures.end(); ++entry) {
        departures_[entry->node].push_back(&*entry);
    }
}

std::vector<NodeId> Whereabouts::parents_during(NodeId node, Revision revision) const {
    std::vector<NodeId> parents;
    if (const auto found = departures_.find(node); found != departures_.end()) {
        const auto& moves = found->second;
        for (auto move = std::ranges::lower_bound(moves, revision, {}, &Departure::revision); move != moves.end();
             ++move) {
            parents.push_back((*move)->parent);
            if ((*move)->revision > revision) return parents;
        }
    }
    if (const auto slot = scene_.find(node); slot && *slot != root_slot) {
        parents.push_back(scene_.state().ids[scene_.state().parents[*slot]]);
    }
    return parents;
}

bool Whereabouts::was_inside(NodeId node, Revision revision) {
    const auto next = std::ranges::lower_bound(index_.departures, answered_, {}, &Departure::revision);
    if (revision != answered_ && next != index_.departures.end() && next->revision <= revision) answers_.clear();
    answered_ = revision;

    // Several parents make it a search, and one that can meet a node twice.
    absl::flat_hash_set<NodeId> met{node};
    for (std::vector<NodeId> open{node}; !open.empty();) {
        const NodeId at = open.back();
        open.pop_back();
        const auto known = answers_.find(at);
        if (view_.has_root(at) || (known != answers_.end() && known->second)) continue;
        const auto parents = known == answers_.end() ? parents_during(at, revision) : std::vector<NodeId>{};
        if (parents.empty()) return answers_[node] = false;
        for (const NodeId parent : parents) {
            if (met.insert(parent).second) open.push_back(parent);
        }
    }
    for (const NodeId inside : met) answers_[inside] = true;
    return true;
}

}  // namespace diorama::server
