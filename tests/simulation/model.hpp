// A scene as the manual describes it: a map of nodes, and recursion. It shares only value types with the product.
#pragma once

#include <diorama/entity.hpp>
#include <diorama/node.hpp>
#include <map>
#include <memory>
#include <set>

namespace diorama::simulation {

struct ModelNode {
    NodeId parent{};
    /// In draw order.
    std::vector<NodeId> children{};
    std::string name{};
    Pose pose{};
    Pose initial{};
    Attributes attributes{};
    std::map<std::string, std::string> metadata{};
    std::vector<Entity> entities{};

    bool operator==(const ModelNode&) const = default;
};

struct Model {
    [[nodiscard]] bool has(NodeId id) const { return nodes.contains(id); }
    [[nodiscard]] const ModelNode& at(NodeId id) const { return *nodes.at(id); }
    /// True if `node` is `top` or lies under it.
    [[nodiscard]] bool within(NodeId node, NodeId top) const {
        return node == top || (node != root_id && within(at(node).parent, top));
    }

    ModelNode& edit(NodeId id);
    void add(NodeId id, NodeId parent, ModelNode node);
    /// It arrives last among the siblings of its z_order.
    void move(NodeId id, NodeId parent);
    void destroy(NodeId id);

    /// Every revision is kept, so copies of a model share the nodes that neither has edited.
    std::map<NodeId, std::shared_ptr<ModelNode>> nodes{{root_id, std::make_shared<ModelNode>()}};
    std::set<NodeId> tied{};
    double time_scale = 1;
    bool paused = false;
};

/// What a view holds of a model.
struct Sight {
    enum class Part : std::uint8_t { nothing, transform, whole };

    [[nodiscard]] Part part_of(NodeId id) const;

    const Model& model;
    /// None for the whole scene. They may be dead.
    std::vector<NodeId> roots{};
};

}  // namespace diorama::simulation
