// The rules of entities that reach beyond their own commands.
#pragma once

#include <span>

#include "protocol/edit/transaction.hpp"

namespace diorama::protocol {

/// Refuses values that nothing could be drawn or simulated from.
Status check_entity_values(const Entity& entity);
/// The same, and assets that are missing or do not fit.
Status check_entity(const Transaction& transaction, const Entity& entity);

/// Starts anew the grace time of the assets that a batch names, so that they last until its record is written.
void hold_assets(const Transaction& transaction, const Batch& commands);

/// Points the skins among the copies at the copies of their joints. Each pair is an original and its copy.
void follow_copied_joints(Transaction& transaction, std::span<const std::pair<Slot, Slot>> copies);

/// Stops or restarts the clocks of a node's emitters, to agree with whether it is paused.
void hold_emitters(Transaction& transaction, Slot slot);

}  // namespace diorama::protocol
