// A tree of nodes that can be changed: its columns, its indexes and its world transforms.
#pragma once

#include <diorama/result.hpp>
#include <memory>
#include <optional>
#include <span>

#include "protocol/model/id_index.hpp"
#include "protocol/model/scene_state.hpp"
#include "protocol/model/world_cache.hpp"

namespace diorama::protocol {

class NameIndex;

/// All that a node holds, but for its place in the tree.
struct NodeValues {
    std::string name{};
    Pose pose{};
    Pose initial{};
    Shared<Attributes> attributes{};
    Shared<Metadata> metadata{};
    Shared<Entities> entities{};
};

/// It does what it is told: callers check for cycles, limits and bad values. One thread at a time may use it.
class Scene {
public:
    Scene();
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene();

    [[nodiscard]] const SceneState& state() const { return state_; }
    /// The present state, with current world values, for any thread to read.
    [[nodiscard]] SceneState pin();

    [[nodiscard]] std::optional<Slot> find(NodeId id) const { return node_slots_.find(raw(id)); }
    /// A node that does not exist gives root_slot.
    [[nodiscard]] std::vector<Slot> find_all(std::span<const NodeId> ids) const { return node_slots_.find_all(ids); }
    /// The node that holds an entity.
    [[nodiscard]] std::optional<Slot> find(EntityId id) const { return entity_slots_.find(raw(id)); }
    /// Fails with `not_found`, `ambiguous_name` or `invalid_argument`.
    Result<Slot> resolve(const NodeRef& node);
    /// Up to `most` children of `parent` with that name.
    std::vector<Slot> children_named(Slot parent, std::string_view name, std::size_t most);
    /// The first lookup by name does this. Call it early to spread the cost.
    void index_names();
    /// True if `node` is `top` or lies under it. It costs the lesser of the node's depth and the subtree's size.
    bool contains(Slot top, Slot node);

    /// Makes `slot`'s world values current, and those of its ancestors.
    const SceneState& with_world(Slot slot) {
        steps_ += worlds_.update_one(state_, slot);
        return state_;
    }
    void update_worlds() { worlds_.update_all(state_); }
    /// Lets a large update of world values use other threads.
    void spread_with(Spread spread) { worlds_.spread_with(std::move(spread)); }

    /// Fetches into the cache what a change to the places of these nodes will touch, so that the misses overlap.
    /// It pays in a large scene, for a few dozen ids at a time. An unknown id is no fault.
    void anticipate(std::span<const NodeId> ids) const;

    /// Rises with the nodes that lookups have visited, so that a caller can bound its work.
    [[nodiscard]] std::uint64_t steps() const { return steps_; }

    Slot allocate();
    /// Gives back a slot that holds no node.
    void release(Slot slot) { free_slots_.push_back(slot); }
    void insert(Slot slot, NodeId id, Slot parent, std::uint64_t arrival, NodeValues&& values);
    /// Takes out a node with no children. Its slot stays allocated.
    NodeValues remove(Slot leaf);
    void move(Slot slot, Slot parent, std::uint64_t arrival);
    /// Later than any arrival so far.
    [[nodiscard]] std::uint64_t next_arrival() const { return last_arrival_ + 1; }

    Pose& edit_pose(Slot slot) {
        if (state_.traits[slot].at_initial) keep_initial(slot, state_.poses[slot]);
        worlds_.mark(slot);
        return state_.poses.edit(slot);
    }
    void set_initial(Slot slot, const Pose& pose);
    void set_name(Slot slot, std::string name);
    void set_attributes(Slot slot, Shared<Attributes> attributes);
    void set_metadata(Slot slot, Shared<Metadata> metadata) { state_.metadata.edit(slot) = std::move(metadata); }
    void set_entities(Slot slot, Shared<Entities> entities);

private:
    void keep_initial(Slot slot, const Pose& pose);
    void link(Slot slot, Slot parent, std::uint64_t arrival);
    void unlink(Slot slot);
    Result<Slot> resolve_path(std::string_view path);

    SceneState state_;
    WorldCache worlds_;
    IdIndex node_slots_;
    IdIndex entity_slots_;
    std::unique_ptr<NameIndex> names_;
    std::vector<Slot> free_slots_;
    std::uint64_t last_arrival_ = 0;
    std::uint64_t steps_ = 0;
};

}  // namespace diorama::protocol
