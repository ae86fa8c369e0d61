#include "server/collab/ties.hpp"

namespace diorama::server {

std::optional<ConnectionId> Ties::holder_of(NodeId node) const {
    const auto found = ties_.find(node);
    return found == ties_.end() ? std::nullopt : std::optional{found->second};
}

void Ties::tie(NodeId node, ConnectionId connection) {
    if (!ties_.emplace(node, connection).second) return;
    changed_.emplace(node, false);
    subtrees_.mark(node);
    has_strays_ |= connection == ConnectionId{};
}

void Ties::untie(NodeId node) {
    if (ties_.erase(node) == 0) return;
    subtrees_.unmark(node);
    // What came and went unheard leaves no trace, so a scene with no journal does not grow.
    if (!changed_.emplace(node, true).first->second) changed_.erase(node);
}

void Ties::adopt(const std::vector<NodeId>& nodes) {
    for (const NodeId node : nodes) tie(node, {});
}

void Ties::abandon(ConnectionId connection) {
    for (auto& [node, holder] : ties_) {
        if (holder != connection) continue;
        holder = {};
        has_strays_ = true;
    }
}

std::vector<NodeId> Ties::take_strays() {
    std::vector<NodeId> strays;
    for (const auto& [node, holder] : ties_) {
        if (holder == ConnectionId{}) strays.push_back(node);
    }
    for (const NodeId node : strays) untie(node);
    has_strays_ = false;
    return strays;
}

void Ties::forget_dead() {
    for (auto next = ties_.begin(); next != ties_.end();) {
        if (const NodeId node = (next++)->first; !editor_.scene().find(node)) untie(node);
    }
}

std::vector<NodeId> Ties::whole() const {
    std::vector<NodeId> nodes;
    nodes.reserve(ties_.size());
    for (const auto& [node, holder] : ties_) nodes.push_back(node);
    return nodes;
}

void Ties::take_changes(std::vector<NodeId>& untied, std::vector<NodeId>& tied) {
    for (const auto& [node, was_tied] : changed_) (ties_.contains(node) ? tied : untied).push_back(node);
    changed_.clear();
}

void Ties::replay(const std::vector<NodeId>& untied, const std::vector<NodeId>& tied) {
    for (const NodeId node : untied) untie(node);
    adopt(tied);
    changed_.clear();
}

}  // namespace diorama::server
