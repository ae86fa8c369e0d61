// Runs the commands of a batch, each by whoever knows it.
#pragma once

#include "server/scheduler/scheduler.hpp"

namespace diorama::server {

/// Stops at the first refusal, which names its command. The caller rolls back.
Status run_batch(Transaction& transaction, Scheduler& scheduler, const Batch& commands);

/// Refuses a batch that does more than set properties.
Status check_transient(const Batch& commands);

/// "create x3, set".
std::string summarise(const Batch& commands);

/// Edits the tree until it equals `past`, ids and sibling order included.
void restore_tree(Editor& editor, const protocol::SceneState& past);

}  // namespace diorama::server
