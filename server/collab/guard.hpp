// Decides whether an actor may change a node. Batches, undo, restore, actions and clips all ask it.
#pragma once

#include "server/collab/locks.hpp"

namespace diorama::server {

/// How much of the tree a write bears on.
enum class Bearing : std::uint8_t { node, subtree };

class Guard {
public:
    /// How much of the editor's log has been checked.
    struct Progress {
        std::size_t steps = 0;
        std::array<std::size_t, protocol::field_count> rows{};
    };

    explicit Guard(Editor& editor) : editor_{editor}, locks_{editor} {}

    [[nodiscard]] Locks& locks() { return locks_; }

    /// True if the node is among those that the rights reach.
    bool reaches(const Rights& rights, Slot slot);
    /// For what writes outside a transaction. With Bearing::subtree, the node may be destroyed.
    bool admits(const Actor& actor, Slot slot, Bearing bearing = Bearing::node);

    // A transaction finds only the nodes that its actor reaches, so these two look only for locks.
    /// For a change that the editor does not log.
    Status check(Transaction& transaction, const Actor& actor, Slot slot, Bearing bearing = Bearing::node);
    /// Checks what the transaction has done since `progress`. It reads the log, so no command can forget to ask.
    Status check_log(Transaction& transaction, const Actor& actor, Progress& progress) {
        return locks_.empty() ? Status{} : check_new_rows(transaction, actor, progress);
    }

private:
    Status check_new_rows(Transaction& transaction, const Actor& actor, Progress& progress);
    const HeldLock* barring(const Actor& actor, Slot slot, Bearing bearing);
    const HeldLock* barring(const Actor& actor, const Editor::Step& step);

    Editor& editor_;
    Locks locks_;
    /// By the subtree that each marks.
    std::map<NodeId, MarkedSubtrees> confinements_;
};

}  // namespace diorama::server
