/// Reads a scene: a client's replica, or the server's own tree inside a callback.
///
///     auto hand = tree.find("/arm/hand").value();
///     std::cout << hand.world_position().y;
///
/// World values are always current. A Tree and its Nodes are valid only during the call that was given the Tree.
#pragma once

#include <diorama/entity.hpp>
#include <diorama/node.hpp>
#include <diorama/result.hpp>
#include <optional>
#include <string>
#include <vector>

namespace diorama {

namespace protocol {
class Scene;
}

class Node {
public:
    Node(protocol::Scene& scene, std::uint32_t slot) : scene_{&scene}, slot_{slot} {}

    [[nodiscard]] NodeId id() const;
    [[nodiscard]] const std::string& name() const;
    /// From the root, with slashes and backslashes in names escaped.
    [[nodiscard]] std::string path() const;
    /// Nothing for the root.
    [[nodiscard]] std::optional<Node> parent() const;
    /// In draw order.
    [[nodiscard]] std::vector<Node> children() const;

    [[nodiscard]] const Pose& pose() const;
    [[nodiscard]] const Attributes& attributes() const;
    [[nodiscard]] const Metadata& metadata() const;
    [[nodiscard]] const std::vector<Entity>& entities() const;

    [[nodiscard]] Mat4 world() const;
    [[nodiscard]] Vec3 world_position() const;
    [[nodiscard]] Quat world_orientation() const;
    [[nodiscard]] Vec3 world_scale() const;

    /// The node as GET nodes spells it.
    [[nodiscard]] std::string to_json() const;

private:
    protocol::Scene* scene_;
    std::uint32_t slot_;
};

class Tree {
public:
    explicit Tree(protocol::Scene& scene, Revision revision) : scene_{&scene}, revision_{revision} {}

    [[nodiscard]] Revision revision() const { return revision_; }
    /// The number of nodes, the root left out.
    [[nodiscard]] std::size_t size() const;

    [[nodiscard]] Node root() const;
    /// Fails with `not_found` or `ambiguous_name`.
    [[nodiscard]] Result<Node> find(const NodeRef& node) const;
    /// Every node but the root, parents first, siblings in draw order.
    [[nodiscard]] std::vector<Node> nodes() const;
    /// The visible nodes, in the order they are drawn.
    [[nodiscard]] std::vector<NodeId> draw_order() const;

    /// Takes a point from one node's space to another's. Use "/" for world space.
    [[nodiscard]] Result<Vec3> convert_point(Vec3 point, const NodeRef& from, const NodeRef& to) const;

    /// The same object as GET nodes, on one line.
    [[nodiscard]] std::string to_json() const;

private:
    protocol::Scene* scene_;
    Revision revision_;
};

/// What a listener is told about a node.
struct NodeChange {
    enum class Kind : std::uint8_t {
        created,    ///< The node was created, or came into the view.
        changed,    ///< See `what`.
        attached,   ///< `entity` was attached to the node.
        detached,   ///< `entity` was detached from the node.
        destroyed,  ///< The node is gone. Children are reported before their parents.
        left,       ///< The node still exists, outside the view.
    };

    /// The parts of a node that changed.
    struct Parts {
        bool parent = false;
        bool order = false;  ///< Its place among its siblings.
        bool name = false;
        bool position = false;
        bool orientation = false;
        bool scale = false;
        bool attributes = false;
        bool metadata = false;
        bool entities = false;

        bool operator==(const Parts&) const = default;
    };

    Kind kind = Kind::changed;
    NodeId node{};
    Parts what{};
    EntityId entity{};
    /// The last name of a node that was destroyed or left.
    std::string name{};
};

std::string_view to_string(NodeChange::Kind kind);

}  // namespace diorama
