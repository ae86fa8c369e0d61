// Applies changes to a scene, and remembers which nodes the renderer must look at again.
#pragma once

#include <functional>

#include "protocol/delta/applier.hpp"
#include "protocol/model/slot_set.hpp"

namespace diorama::server::drawing {

using protocol::Slot;

/// Its work follows the size of the changes and of the subtrees that they move, never the size of the scene.
class ChangeTracker {
public:
    using Visit = std::function<void(Slot)>;

    explicit ChangeTracker(protocol::Scene& scene);

    /// First calls `leaving` for each node that may be removed. One that stays after all counts as changed.
    Status apply(const protocol::Changes& changes, bool snapshot, const Visit& leaving);
    void mark_changed(Slot slot) { altered_.insert(slot); }
    /// Visits, parents first, the nodes whose world matrix, visibility, size or entities may have changed since the
    /// last call. `visit` may not mark nodes.
    void drain(const Visit& visit);

private:
    void make_room();
    Status bind(const protocol::ChangeColumn<NodeId>& column);
    void mark(const std::vector<protocol::Handle>& handles, protocol::SlotSet& set) const;
    void visit_leaving(const protocol::Changes& changes, const Visit& leaving);
    /// Adds to `reached_` the nodes of a subtree that it lacks, and visits them.
    void reach(Slot top, const Visit& visit);

    protocol::Scene& scene_;
    protocol::Applier applier_;
    /// By handle.
    std::vector<NodeId> ids_;
    /// Nodes that changed together with all under them, and nodes that changed alone.
    protocol::SlotSet moved_;
    protocol::SlotSet altered_;
    /// Whole subtrees, so that none is walked twice. Empty between calls.
    protocol::SlotSet reached_;
};

}  // namespace diorama::server::drawing
