// The rules of entities that reach beyond their own commands.
#pragma once

#include "server/commands/transaction.hpp"

namespace diorama::server {

/// Refuses values that nothing could be drawn or simulated from.
Status check_entity(const Entity& entity);

/// Stops or restarts the clocks of a node's emitters, to agree with whether it is paused.
void hold_emitters(Transaction& transaction, Slot slot);

}  // namespace diorama::server
