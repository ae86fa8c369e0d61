// Works out what listeners are told, by comparing nodes with how they were.
#pragma once

#include <diorama/tree.hpp>
#include <vector>

#include "protocol/model/fields.hpp"

namespace diorama::protocol {

class ChangeReport {
public:
    /// Call it before a node that exists is changed. Later calls for that node do nothing.
    void touch(const SceneState& state, Slot slot);
    void created(Slot slot, NodeId id);
    /// Call it before the node is removed.
    void removed(const SceneState& state, Slot slot, NodeChange::Kind kind);

    /// Appends the report to `out`, and starts afresh.
    void finish(const SceneState& state, std::vector<NodeChange>& out);

    struct Earlier {
        Slot slot = root_slot;
        NodeId id{};
        bool existed = false;
        Place place{};
        NodeValues values{};
    };
    static Earlier picture(const SceneState& state, Slot slot);
    /// Appends how the node in `earlier.slot` differs, if it does.
    static void compare(const Earlier& earlier, const SceneState& state, std::vector<NodeChange>& out);

private:
    bool first_sight(Slot slot, NodeId id);

    std::vector<Earlier> touched_;
    /// By slot, an index into touched_ that may be stale.
    std::vector<std::uint32_t> positions_;
    std::vector<std::pair<Slot, NodeChange>> removed_;
};

}  // namespace diorama::protocol
