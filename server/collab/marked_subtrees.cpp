#include "server/collab/marked_subtrees.hpp"

namespace diorama::server {

void MarkedSubtrees::mark(NodeId node) {
    if (marked_.insert(node).second) answers_.clear();
}

void MarkedSubtrees::unmark(NodeId node) {
    marked_.erase(node);
    answers_.clear();
}

std::optional<NodeId> MarkedSubtrees::covering(Slot slot) {
    if (marked_.empty()) return std::nullopt;
    if (std::exchange(answered_at_, editor_.reshapes()) != editor_.reshapes()) answers_.clear();
    const auto& state = editor_.state();
    std::optional<NodeId> found;
    way_.clear();
    for (Slot at = slot;; at = state.parents[at], ++steps_) {
        if (at != slot) {
            if (const auto known = answers_.find(at); known != answers_.end()) {
                found = known->second;
                break;
            }
            way_.push_back(at);
        }
        if (marked_.contains(state.ids[at])) found = state.ids[at];
        if (found || at == root_slot) break;
    }
    for (const Slot ancestor : way_) answers_.emplace(ancestor, found);
    return found;
}

}  // namespace diorama::server
