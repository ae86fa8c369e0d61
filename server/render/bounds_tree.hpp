// Finds the boxes that a frustum touches, without looking at most of the others.
#pragma once

#include <vector>

#include "server/render/frustum.hpp"

namespace diorama::server::drawing {

/// Boxes at rest are the leaves of a tree, in which each branch has the bounds of its subtree. The tree groups them by
/// place and not by parent, so a million siblings cull as well as a tidy hierarchy.
/// A box that moves leaves the tree and is tested on its own, which costs no more than moving it did.
class BoundsTree {
public:
    /// Small numbers, chosen by the caller.
    using Key = std::uint32_t;

    /// An empty box removes the key.
    void set(Key key, const Bounds& box);
    /// Call it once a frame, between the changes and the queries.
    void settle();

    [[nodiscard]] const Bounds& operator[](Key key) const { return entries_[key].box; }
    [[nodiscard]] Bounds total() const;
    /// Appends to `found`, and returns how many boxes it tested.
    std::size_t query(const Frustum& frustum, std::vector<Key>& found) const;

private:
    static constexpr Key hole = ~Key{0};

    struct Entry {
        Bounds box{};
        /// In loose_ or leaves_.
        std::uint32_t position = 0;
        bool loose = false;
        /// The frame from which it counts as being at rest.
        std::uint64_t rests_from = 0;
    };

    void take_out(Entry& entry);
    void rebuild();
    void refit();
    [[nodiscard]] Bounds bounds_under(std::size_t level, std::size_t branch) const;

    std::vector<Entry> entries_;
    std::vector<Key> loose_;
    std::vector<Key> leaves_;
    /// The branches, from those just above the leaves up to the one at the top.
    std::vector<std::vector<Bounds>> levels_;
    /// The lowest branches that have lost a leaf.
    std::vector<std::size_t> shrunk_;
    std::size_t holes_ = 0;
    /// Tests of loose boxes that could have been in the tree.
    std::size_t wasted_tests_ = 0;
    std::uint64_t frame_ = 0;
};

}  // namespace diorama::server::drawing
