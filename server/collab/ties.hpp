// The nodes that end with a connection.
#pragma once

#include <diorama/collab.hpp>
#include <map>

#include "server/collab/marked_subtrees.hpp"

namespace diorama::server {

/// A tied node whose connection has ended is a stray, and waits to be destroyed. Only ids are stored, so every node
/// that is tied when a scene is opened is a stray.
class Ties {
public:
    explicit Ties(Editor& editor) : editor_{editor}, subtrees_{editor} {}

    [[nodiscard]] bool empty() const { return ties_.empty(); }
    [[nodiscard]] std::size_t size() const { return ties_.size(); }
    [[nodiscard]] std::optional<ConnectionId> holder_of(NodeId node) const;
    /// True if a living node is tied, or lies under one that is.
    bool covers(Slot slot) { return !ties_.empty() && subtrees_.covering(slot).has_value(); }

    void tie(NodeId node, ConnectionId connection);
    /// Makes strays of those that are not tied now.
    void adopt(const std::vector<NodeId>& nodes);
    void abandon(ConnectionId connection);
    [[nodiscard]] bool has_strays() const { return has_strays_; }
    std::vector<NodeId> take_strays();
    void forget_dead();

    [[nodiscard]] std::vector<NodeId> whole() const;
    void take_changes(std::vector<NodeId>& untied, std::vector<NodeId>& tied);
    void replay(const std::vector<NodeId>& untied, const std::vector<NodeId>& tied);

private:
    void untie(NodeId node);

    Editor& editor_;
    std::map<NodeId, ConnectionId> ties_;
    MarkedSubtrees subtrees_;
    bool has_strays_ = false;
    /// For each that was tied or untied since take_changes(), whether the journal has it as tied.
    std::map<NodeId, bool> changed_;
};

}  // namespace diorama::server
