// Finds nodes by name, or by parent and name, without looking at siblings.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string_view>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

/// Lists of the nodes that share a name, or that share a name and a parent. It holds no text of its own.
class NameLists {
public:
    NameLists(const SceneState& state, bool by_parent) : state_{state}, by_parent_{by_parent} {}

    /// root_slot ends a list, and stands for an empty one.
    [[nodiscard]] Slot first(std::string_view name, Slot parent) const;
    [[nodiscard]] Slot next(Slot slot) const { return links_[slot].next; }
    [[nodiscard]] bool alone(Slot slot) const { return links_[slot].next == links_[slot].previous; }

    /// These return a neighbour in the node's list, or root_slot.
    Slot add(Slot slot);
    Slot remove(Slot slot);

private:
    struct Head {
        mutable Slot slot;
        /// Kept so that growing the table reads no name.
        std::uint32_t hash;
    };
    struct Key {
        const NameLists* lists;
        std::string_view name;
        Slot parent;
        std::uint32_t hash;
    };
    struct Hash {
        using is_transparent = void;
        std::size_t operator()(const auto& item) const { return absl::Hash<std::uint32_t>{}(item.hash); }
    };
    struct Equal {
        using is_transparent = void;
        bool operator()(const Head& left, const Head& right) const { return left.slot == right.slot; }
        bool operator()(const Head& head, const Key& key) const;
    };
    struct Links {
        Slot next = root_slot;
        Slot previous = root_slot;
    };

    [[nodiscard]] Key key(std::string_view name, Slot parent) const;

    const SceneState& state_;
    bool by_parent_;
    absl::flat_hash_set<Head, Hash, Equal, ArrayAllocator<Head>> heads_;
    Column<Links> links_;
};

/// Nodes with no name are left out. Remove a node before its name or parent changes, and add it afterwards.
class NameIndex {
public:
    explicit NameIndex(const SceneState& state) : state_{state}, by_name_{state, false}, by_parent_{state, true} {}

    void add(Slot slot);
    void remove(Slot slot);
    /// The cheaper pair, for a change of parent alone.
    void before_move(Slot slot);
    void after_move(Slot slot);

    /// The first node with that name, if any, and whether it is the only one.
    [[nodiscard]] std::optional<std::pair<Slot, bool>> find(std::string_view name) const;
    [[nodiscard]] std::vector<Slot> children_named(Slot parent, std::string_view name, std::size_t most) const;

private:
    [[nodiscard]] bool shares_name(Slot slot) const { return !state_.names[slot].empty() && !by_name_.alone(slot); }

    const SceneState& state_;
    NameLists by_name_;
    /// Only nodes whose name is not unique, so a scene of unique names pays for one table.
    NameLists by_parent_;
};

}  // namespace diorama::protocol
