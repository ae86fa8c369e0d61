// Tells whether a node lies under one of a few marked nodes, with no column of its own.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "server/editing.hpp"

namespace diorama::server {

/// It remembers its answers for the ancestors that it climbs through, until the tree changes shape.
class MarkedSubtrees {
public:
    explicit MarkedSubtrees(const Editor& editor) : editor_{editor} {}

    void mark(NodeId node);
    void unmark(NodeId node);

    /// The nearest marked node among a living node and its ancestors.
    std::optional<NodeId> covering(Slot slot);
    /// Rises with the nodes that it has climbed through.
    [[nodiscard]] std::size_t steps() const { return steps_; }

private:
    const Editor& editor_;
    absl::flat_hash_set<NodeId> marked_;
    absl::flat_hash_map<Slot, std::optional<NodeId>> answers_;
    std::uint64_t answered_at_ = 0;
    std::vector<Slot> way_;
    std::size_t steps_ = 0;
};

}  // namespace diorama::server
