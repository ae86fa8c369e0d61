// A scene of steady size in which nothing lasts: groups hold branches, which hold leaves.
#pragma once

#include <diorama/client.hpp>
#include <random>

namespace diorama::bench {

class Churn {
public:
    explicit Churn(Client& writer);

    /// Destroys, creates, reparents, moves and renames some nodes, in one batch.
    void step(Client& writer);
    /// Some of the groups, or the whole scene.
    ViewRoots random_view();
    NodeId any_leaf() { return any_of(leaves_); }
    /// From 0 up to, and not including, `count`.
    std::size_t below(std::size_t count) { return random_() % count; }

    [[nodiscard]] std::size_t node_count() const { return groups_.size() + branches_.size() + leaves_.size(); }
    [[nodiscard]] std::size_t created() const { return created_; }

private:
    NodeId any_of(const std::vector<NodeId>& nodes) { return nodes[below(nodes.size())]; }
    Vec3 random_position();
    NodeId create(Client& writer, NodeId parent, Batch& batch);

    std::mt19937 random_{1};
    std::vector<NodeId> groups_;
    std::vector<NodeId> branches_;
    std::vector<NodeId> leaves_;
    std::size_t created_ = 0;
};

}  // namespace diorama::bench
