// Where nodes were when their events happened, which a confined view must know.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "server/editing.hpp"
#include "server/stream/view.hpp"

namespace diorama::server {

class Whereabouts {
public:
    /// It answers for revisions after `since`, which must not be before the index's horizon.
    Whereabouts(const protocol::Scene& scene, const ChangeIndex& index, const View& view, Revision since);

    /// True if the node lay in the view's subtrees for all of that revision that it lived. Revisions must not fall.
    bool was_inside(NodeId node, Revision revision);

private:
    /// Every parent that the node had during the revision.
    [[nodiscard]] std::vector<NodeId> parents_during(NodeId node, Revision revision) const;

    const protocol::Scene& scene_;
    const ChangeIndex& index_;
    const View& view_;
    absl::flat_hash_map<NodeId, std::vector<const Departure*>> departures_;
    /// They hold from `answered_` on, until a node departs.
    absl::flat_hash_map<NodeId, bool> answers_;
    Revision answered_{};
};

}  // namespace diorama::server
