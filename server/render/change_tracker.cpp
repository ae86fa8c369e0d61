#include "server/render/change_tracker.hpp"

#include "protocol/support.hpp"

namespace diorama::server::drawing {

using protocol::root_slot;

ChangeTracker::ChangeTracker(protocol::Scene& scene) : scene_{scene}, applier_{scene} { make_room(); }

void ChangeTracker::make_room() {
    for (auto* set : {&moved_, &altered_, &reached_}) set->reserve(scene_.state().slot_end);
}

Status ChangeTracker::apply(const protocol::Changes& changes, bool snapshot, const Visit& leaving) {
    DIORAMA_TRY(bind(changes.bound));
    DIORAMA_TRY(bind(changes.known));
    if (snapshot) {
        reach(root_slot, leaving);
        moved_.insert(root_slot);
    } else if (!changes.destroyed.empty() || !changes.left.empty()) {
        visit_leaving(changes, leaving);
    }
    reached_.clear();

    DIORAMA_TRY(applier_.apply(changes, snapshot));
    make_room();
    if (snapshot) return {};
    for (const auto* handles : {&changes.bound.nodes, &changes.places.nodes, &changes.positions.nodes,
                                &changes.orientations.nodes, &changes.scales.nodes, &changes.attributes.nodes}) {
        mark(*handles, moved_);
    }
    mark(changes.entities.nodes, altered_);
    return {};
}

Status ChangeTracker::bind(const protocol::ChangeColumn<NodeId>& column) {
    for (std::size_t row = 0; row < std::min(column.size(), column.values.size()); ++row) {
        const protocol::Handle handle = column.nodes[row];
        if (handle >= protocol::handle_end)
            return Error{Errc::malformed, "the changes bind a handle that is too large"};
        if (handle >= ids_.size()) ids_.resize(handle + 1);
        ids_[handle] = column.values[row];
    }
    return {};
}

void ChangeTracker::mark(const std::vector<protocol::Handle>& handles, protocol::SlotSet& set) const {
    for (const protocol::Handle handle : handles) {
        if (const auto slot = scene_.find(ids_[handle])) set.insert(*slot);
    }
}

void ChangeTracker::visit_leaving(const protocol::Changes& changes, const Visit& leaving) {
    const auto visit_subtree = [&](NodeId id) {
        if (const auto slot = scene_.find(id)) reach(*slot, leaving);
    };
    for (const NodeId id : changes.destroyed) visit_subtree(id);
    for (const NodeId id : changes.left) visit_subtree(id);
    // A node may be moved under one that then dies.
    for (const protocol::Handle handle : changes.places.nodes) {
        if (handle < ids_.size()) visit_subtree(ids_[handle]);
    }
}

void ChangeTracker::reach(Slot top, const Visit& visit) {
    scene_.state().walk(top, [&](Slot slot) {
        if (reached_.contains(slot)) return false;
        reached_.insert(slot);
        if (visit) visit(slot);
        return true;
    });
}

void ChangeTracker::drain(const Visit& visit) {
    const auto& state = scene_.state();
    std::vector<Slot> tops;
    moved_.drain([&](Slot slot) {
        if (!state.alive(slot)) return;
        tops.push_back(slot);
        reach(slot, {});
    });
    for (const Slot top : tops) {
        if (top != root_slot && reached_.contains(state.parents[top])) continue;
        state.walk(top, [&](Slot slot) {
            visit(slot);
            return true;
        });
    }
    altered_.drain([&](Slot slot) {
        if (state.alive(slot) && !reached_.contains(slot)) visit(slot);
    });
    reached_.clear();
}

}  // namespace diorama::server::drawing
