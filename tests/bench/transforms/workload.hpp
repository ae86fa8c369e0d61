// Seeded edits and poses, with just enough of a tree to keep them legal.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "tests/bench/transforms/graph.hpp"

namespace diorama::bench {

class Workload {
public:
    std::vector<Edit> build(Number count, const std::function<Number(Number)>& parent_of);
    /// Reparents of any node, and destroys and creates of leaves, in equal parts.
    std::vector<Edit> churn(std::size_t count);
    /// New leaves, moves of those leaves, and their deaths. Their parents are random nodes up to `last_parent`.
    std::array<std::vector<Edit>, 3> leaf_lives(std::size_t count, Number last_parent);

    [[nodiscard]] std::vector<Number> nodes() const;
    std::vector<Number> random_leaves(std::size_t count);
    /// Their scales are uniform, so that OGRE's matrices and ours must agree.
    std::vector<Pose> poses(std::size_t count);

private:
    struct Node {
        Number parent = 0;
        Number children = 0;
        bool alive = true;
    };

    Edit perform(Edit edit);
    Edit create(Number parent) { return perform({Edit::Kind::create, static_cast<Number>(nodes_.size()), parent}); }
    Number pick(Number last, const std::function<bool(Number)>& fits);
    Number pick(const std::function<bool(Number)>& fits) { return pick(static_cast<Number>(nodes_.size() - 1), fits); }
    [[nodiscard]] bool is_under(Number node, Number top) const;

    std::vector<Node> nodes_{1};
    std::mt19937 random_{1};
};

}  // namespace diorama::bench
