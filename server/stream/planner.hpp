// Finds what takes a replica from one view at one revision to another view now.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "server/stream/plan.hpp"
#include "server/stream/view.hpp"

namespace diorama::server {

/// Its work follows what changed, entered or left, and the depth of those nodes. It never reads the whole scene.
class Planner {
public:
    /// For plan(), `from` must not be older than the index's horizon. The arguments must outlive the Planner.
    Planner(const protocol::Scene& scene, const ChangeIndex& index, const Baseline& from, const View& to);

    Plan plan(protocol::Detail detail);
    /// True if the node is in the view's subtrees, or was until it died.
    bool sees(NodeId node);

private:
    enum class Role : std::uint8_t { outside, ancestor, member };
    enum class Fate : std::uint8_t { stayed, left, destroyed };

    [[nodiscard]] bool is_new(Slot slot) const { return index_.births[slot] > from_.revision; }
    /// Nothing for the root, and for a node that did not exist.
    [[nodiscard]] std::optional<NodeId> parent_then(NodeId node) const;
    Role role_then(NodeId node);
    Role role_now(Slot slot);
    Fate fate(NodeId node);

    void add_new_nodes();
    void add_if_entered(NodeId node);
    void add_if_gone(NodeId node);
    void add_changed(const protocol::Stamps& stamps, protocol::Detail detail, std::vector<Slot>& slots);

    const protocol::Scene& scene_;
    const protocol::SceneState& state_;
    const ChangeIndex& index_;
    const Baseline& from_;
    const View& to_;

    /// The nodes that have left their parents since the baseline, in order, and those parents.
    std::vector<NodeId> departed_;
    absl::flat_hash_map<NodeId, NodeId> old_parents_;
    std::vector<NodeId> ancestors_;
    absl::flat_hash_set<NodeId> ancestors_then_;
    absl::flat_hash_set<NodeId> ancestors_now_;
    absl::flat_hash_map<NodeId, bool> member_then_;
    absl::flat_hash_map<Slot, bool> member_now_;

    Plan plan_;
    absl::flat_hash_set<Slot> entered_;
    absl::flat_hash_set<NodeId> gone_;
};

}  // namespace diorama::server
