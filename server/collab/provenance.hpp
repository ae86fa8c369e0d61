// When, and by whom, each property of each node was last written. None of it is stored.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "protocol/messages.hpp"
#include "server/collab/property.hpp"

namespace diorama::server {

/// Whose work a change is, as undo sees it.
struct Author {
    std::string user{};
    /// Tells anonymous users apart. 0 for one with a name.
    protocol::ClientId client{};
    NodeId subtree = root_id;

    auto operator<=>(const Author&) const = default;
};

struct Writing {
    Revision revision{};
    /// The revision whose value the property holds. After an undo, that is an earlier one.
    Revision origin{};
    /// False if it has been forgotten, and these are only the latest that it can have been.
    bool exact = true;
};

/// The editor's stamps say when each field was written. This adds what they cannot: who, which key, and what an undo
/// gave back. Its columns get pages only where something was reordered or undone.
class Provenance {
public:
    explicit Provenance(const Editor& editor) : editor_{editor}, index_{editor.index()} {}

    /// Nothing is known of the writes up to this revision.
    void start_at(Revision revision) { loaded_ = revision; }
    [[nodiscard]] Revision loaded() const { return loaded_; }

    // As of the last commit. They also answer for a node that the open transaction has destroyed.
    [[nodiscard]] Writing of(Slot slot, Aspect aspect) const {
        const Revision born = index_.births[slot];
        const Revision written = std::max(born, stamp(slot, aspect));
        if (!any_given_back_) [[likely]] {
            return {written, written};
        }
        return {written, origin_of(slot, aspect, written)};
    }
    [[nodiscard]] Writing of(Slot slot, const Property& property) const;
    /// For a keyed property, given the writings of its node's existence and of its whole aspect.
    [[nodiscard]] Writing of_key(NodeId node, const Property& property, Writing birth, Writing aspect) const;
    /// False if that aspect of every node still has the origin of the node itself.
    [[nodiscard]] bool ever_written(Aspect aspect) const;

    // Call these before the commit that stamps the change.
    void note_key(NodeId node, const Property& property);
    void note_place(Slot slot, bool same_parent);
    /// Call it after the commit of an undo.
    void give_back(Slot slot, const Property& property, Revision origin);

    void sign(Revision revision, const Author& author);
    /// Null for a tick, and for a revision that has been forgotten.
    [[nodiscard]] const Author* author_of(Revision revision) const;
    [[nodiscard]] bool was_tick(Revision revision) const;

    /// The property's present value, blamed on the author of `revision`.
    [[nodiscard]] Obstacle obstacle(Slot slot, const Property& property, Revision revision) const;
    /// For a dead node, who destroyed it after `since`, if that is remembered.
    [[nodiscard]] Obstacle obstacle_of_dead(NodeId node, Revision since) const;

private:
    /// Holds only while the stamp that it refines is `stamp`.
    struct Amendment {
        Revision stamp{};
        Revision meant{};
    };
    struct Run {
        Revision first{};
        Revision last{};
        Author author;
    };
    using Keys = absl::flat_hash_map<PropertyKey, Amendment>;

    static std::optional<Revision> amended(const protocol::Column<Amendment>& column, Slot slot, Revision stamp) {
        if (slot >= column.capacity() || column[slot].stamp != stamp) return std::nullopt;
        return column[slot].meant;
    }
    [[nodiscard]] Revision stamp(Slot slot, Aspect aspect) const {
        if (aspect < Aspect::parent) return index_.fields[raw(aspect)][slot];
        if (aspect == Aspect::existence) return {};
        return amended(reorders_, slot, index_.places[slot]).value_or(index_.places[slot]);
    }
    [[nodiscard]] Revision origin_of(Slot slot, Aspect aspect, Revision written) const;
    [[nodiscard]] const Amendment* find_key(const PropertyKey& key) const;
    void put_key(const PropertyKey& key, Amendment note);

    const Editor& editor_;
    const ChangeIndex& index_;
    Revision loaded_{};

    /// For a change of order alone, when the parent last changed.
    protocol::Column<Amendment> reorders_;
    std::array<protocol::Column<Amendment>, aspect_count> given_back_;
    bool any_given_back_ = false;

    /// Two generations. When the young is full the old is dropped, and `key_horizon_` is the newest that it held.
    Keys young_keys_;
    Keys old_keys_;
    Revision old_keys_end_{};
    Revision key_horizon_{};

    std::deque<Run> authors_;
    Revision author_horizon_{};
};

}  // namespace diorama::server
