// Applies an owner's deltas to a tree that has subscribers of its own.
#pragma once

#include <set>

#include "protocol/messages.hpp"
#include "server/editing.hpp"

namespace diorama::server {

/// A replica's Applier only changes values. This also keeps the stamps and the log of moves that deltas are made
/// from, and stamps only what differs, so a replacing snapshot reaches subscribers as a small delta.
class TreeCopier {
public:
    explicit TreeCopier(Editor& editor) : editor_{editor} {}

    /// Takes a whole, plain delta of the whole scene. Returns true if the tree changed.
    /// Fails with `malformed` if the delta does not fit the tree, which must then be thrown away.
    Result<bool> apply(const protocol::Delta& delta);

    [[nodiscard]] bool has_emitters();

private:
    [[nodiscard]] Result<Slot> slot_of(protocol::Handle handle) const;
    Status copy(const protocol::Delta& delta);
    /// Returns the nodes that were there already.
    Result<std::vector<Slot>> bind(const protocol::Changes& changes);
    Status place(const protocol::Changes& changes, bool only_if_different);
    template <class Field>
    Status set_values(const protocol::Changes& changes, const std::vector<Slot>& rebound);
    template <class Field>
    void set_value(Slot slot, const typename Field::Value& value);
    void destroy_unbound(const protocol::Changes& changes);

    Editor& editor_;
    /// By the owner's handle.
    std::vector<Slot> slots_;
    bool changed_ = false;
    /// Some may have died.
    std::set<NodeId> emitting_;
};

}  // namespace diorama::server
