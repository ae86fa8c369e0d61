// Runs the commands of a batch, each by whoever knows it.
#pragma once

#include "server/owner/collaboration.hpp"
#include "server/scheduler/scheduler.hpp"

namespace diorama::server {

/// A transaction, with what the server adds to it.
struct BatchContext {
    Transaction& transaction;
    Scheduler& scheduler;
    Collaboration& collaboration;
    const Actor& actor;

    /// They take effect only if the batch does.
    std::map<NodeId, ConnectionId> new_ties{};
    /// The server is clearing up: no lock holds it back, and it is nobody's to undo.
    bool clearing_up = false;
    Guard::Progress checked{};

    /// Checks what has been done since the last call.
    Status check_locks() { return collaboration.guard.check_log(transaction, actor, checked); }
};

/// Stops at the first refusal, which names its command. The caller rolls back.
Status run_batch(BatchContext& context, const Batch& commands);

/// Which way the batch turns, if it is an undo or a redo and nothing else.
std::optional<Direction> direction_of(const Batch& commands);

/// Refuses a batch that does more than set properties.
Status check_transient(const Batch& commands);

/// "create x3, set".
std::string summarise(const Batch& commands);

/// Refuses a restore that would change the actions, clips or timers of a node that someone else has locked.
Status check_restored_work(BatchContext& context, const SchedulerChanges& past);

/// Edits the tree until it equals `past`, ids and sibling order included.
void restore_tree(Editor& editor, const protocol::SceneState& past);

}  // namespace diorama::server
