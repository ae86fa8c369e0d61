// The columns of a scene.
#pragma once

#include <array>
#include <diorama/entity.hpp>
#include <diorama/node.hpp>
#include <string>
#include <vector>

#include "protocol/model/column.hpp"

namespace diorama::protocol {

/// A node's links to its children and siblings, in no particular order. The root is nobody's, so it means "none".
struct Family {
    Slot first_child = root_slot;
    Slot next = root_slot;
    Slot previous = root_slot;
};

/// The top three rows of a matrix.
struct alignas(16) Affine {
    std::array<std::array<float, 4>, 3> rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
};

/// What hot loops need to know of a node.
struct Traits {
    bool shaped : 1 = false;  ///< More than its pose goes into its world matrix.
    bool paused : 1 = false;
    /// Most nodes never move, so the initial state is stored only once the pose is about to differ from it.
    bool at_initial : 1 = false;
};

/// Bits 0 to 2 are the signs of the world scale, which a matrix alone cannot tell.
using WorldFlags = std::uint8_t;
inline constexpr WorldFlags scale_signs = 7;
/// A scale of zero went into the matrix. Rounding can hide that from its determinant.
inline constexpr WorldFlags flattened = 8;

struct WorldParts {
    Quat orientation = no_rotation;
    Vec3 scale{1};
};

/// Copying it pins a revision: the copy is cheap, never changes, and may be read on any thread.
struct SceneState {
    Column<NodeId> ids;
    Column<Slot> parents;
    Column<Family> families;
    Column<std::uint64_t> arrivals;
    Column<std::string> names;
    Column<Pose> poses;
    /// Read it through initial().
    Column<Pose> kept_initials;
    Column<Shared<Attributes>> attributes;
    Column<Shared<Metadata>> metadata;
    Column<Shared<Entities>> entities;

    // Derived. The last three are current only after Scene::update_worlds().
    Column<Traits> traits;
    Column<Affine> worlds;
    Column<WorldFlags> world_flags;
    /// Only for "components" nodes.
    Column<WorldParts> world_parts;

    /// No slot from here on has ever been used.
    Slot slot_end = 0;
    /// The root left out.
    std::size_t node_count = 0;

    [[nodiscard]] bool alive(Slot slot) const { return slot == root_slot || ids[slot] != root_id; }

    [[nodiscard]] const Pose& initial(Slot slot) const {
        return traits[slot].at_initial ? poses[slot] : kept_initials[slot];
    }

    void for_each_child(Slot parent, auto&& visit) const {
        for (Slot child = families[parent].first_child; child != root_slot; child = families[child].next) visit(child);
    }

    /// Visits `top` and the nodes under it, parents first. `visit` returns whether to go on below its node.
    void walk(Slot top, auto&& visit) const {
        for (Slot slot = top;;) {
            if (visit(slot) && families[slot].first_child != root_slot) {
                slot = families[slot].first_child;
                continue;
            }
            while (slot != top && families[slot].next == root_slot) slot = parents[slot];
            if (slot == top) return;
            slot = families[slot].next;
        }
    }

    /// `top` and the nodes under it, parents first.
    [[nodiscard]] std::vector<Slot> subtree(Slot top) const {
        std::vector<Slot> slots;
        walk(top, [&](Slot slot) {
            slots.push_back(slot);
            return true;
        });
        return slots;
    }
};

}  // namespace diorama::protocol
