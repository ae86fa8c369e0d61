// The part of a scene that a subscriber sees.
#pragma once

#include <algorithm>
#include <diorama/types.hpp>
#include <vector>

namespace diorama::server {

/// Some subtrees, and the transforms of their ancestors.
struct View {
    View() = default;
    explicit View(std::vector<NodeId> ids) : roots{std::move(ids)} {
        std::ranges::sort(roots);
        roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
        if (roots.empty() || roots.front() == root_id) roots = {root_id};
    }

    [[nodiscard]] bool whole() const { return roots.front() == root_id; }
    [[nodiscard]] bool has_root(NodeId id) const { return std::ranges::binary_search(roots, id); }
    auto operator<=>(const View&) const = default;

    /// Sorted, and never empty. One may be dead.
    std::vector<NodeId> roots{root_id};
    /// For a token that is confined to a subtree, which must not hear of the scene as a whole.
    bool confined = false;
};

/// What a replica holds.
struct Baseline {
    View view;
    Revision revision{};

    auto operator<=>(const Baseline&) const = default;
};

}  // namespace diorama::server
