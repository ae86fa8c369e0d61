// A bounding volume hierarchy: finds the few boxes, among many, that a test may hold for.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "server/assets/bounds.hpp"

namespace diorama::server {

class BoxTree {
public:
    /// About the bytes, and the work, that each box costs to add.
    static constexpr std::size_t steps_per_box = 64;

    /// There must be at least one box, and each must be finite.
    explicit BoxTree(const std::vector<Bounds>& boxes) : order_(boxes.size()) {
        std::iota(order_.begin(), order_.end(), 0U);
        branches_.push_back({.count = static_cast<std::uint32_t>(boxes.size())});
        for (std::size_t index = 0; index < branches_.size(); ++index) split(index, boxes);
    }

    /// Calls `visit` with the index of each box in the branches that `enters` holds for.
    void search(auto&& enters, auto&& visit) const {
        // Each split halves, so the depth is at most 32.
        std::array<std::uint32_t, 64> pending{};
        for (std::size_t count = 1; count > 0;) {
            const Branch& branch = branches_[pending[--count]];
            if (!enters(branch.bounds)) continue;
            if (branch.children == 0) {
                for (std::uint32_t at = 0; at < branch.count; ++at) visit(std::size_t{order_[branch.first + at]});
            } else {
                pending[count++] = branch.children;
                pending[count++] = branch.children + 1;
            }
        }
    }

private:
    static constexpr std::uint32_t leaf_boxes = 4;

    struct Branch {
        Bounds bounds{};
        /// Its boxes, in `order_`.
        std::uint32_t first = 0;
        std::uint32_t count = 0;
        /// The first of two, or 0 for a leaf.
        std::uint32_t children = 0;
    };

    void split(std::size_t index, const std::vector<Bounds>& boxes) {
        Branch branch = branches_[index];
        const auto begin = order_.begin() + branch.first;
        const auto end = begin + branch.count;
        std::for_each(begin, end, [&](std::uint32_t box) { branch.bounds.add(boxes[box]); });
        if (branch.count > leaf_boxes) {
            const Vec3 extent = branch.bounds.max - branch.bounds.min;
            const int axis = extent.x >= std::max(extent.y, extent.z) ? 0 : extent.y >= extent.z ? 1 : 2;
            const auto middle = [&](std::uint32_t box) { return boxes[box].min[axis] / 2 + boxes[box].max[axis] / 2; };
            const std::uint32_t half = branch.count / 2;
            std::ranges::nth_element(begin, begin + half, end, {}, middle);
            branch.children = static_cast<std::uint32_t>(branches_.size());
            branches_.push_back({.first = branch.first, .count = half});
            branches_.push_back({.first = branch.first + half, .count = branch.count - half});
        }
        branches_[index] = branch;
    }

    std::vector<std::uint32_t> order_;
    std::vector<Branch> branches_;
};

}  // namespace diorama::server
