// The commands that act on the tree. Each has passed validate(). One that fails may have done part of its
// work, which the batch's rollback undoes.
#pragma once

#include "protocol/edit/transaction.hpp"

namespace diorama::protocol {

// node_commands.cpp
Status apply(Transaction& transaction, const op::Create& command);
Status apply(Transaction& transaction, const op::Set& command);
Status apply(Transaction& transaction, const op::Ensure& command);
Status apply(Transaction& transaction, const op::Destroy& command);
Status apply(Transaction& transaction, const op::Clone& command);
Status apply(Transaction& transaction, const op::Pause& command);
Status apply(Transaction& transaction, const op::Resume& command);

// reparent.cpp
Status apply(Transaction& transaction, const op::Reparent& command);

// transform_commands.cpp
Status apply(Transaction& transaction, const op::Translate& command);
Status apply(Transaction& transaction, const op::Rotate& command);
Status apply(Transaction& transaction, const op::Scale& command);
Status apply(Transaction& transaction, const op::SetWorld& command);
Status apply(Transaction& transaction, const op::LookAt& command);
Status apply(Transaction& transaction, const op::SaveInitial& command);
Status apply(Transaction& transaction, const op::ResetToInitial& command);

// bulk_commands.cpp
Status apply(Transaction& transaction, const op::CreateMany& command);
Status apply(Transaction& transaction, const op::SetMany& command);
Status apply(Transaction& transaction, const op::DestroyMany& command);

// entity_commands.cpp
Status apply(Transaction& transaction, const op::Attach& command);
Status apply(Transaction& transaction, const op::SetEntity& command);
Status apply(Transaction& transaction, const op::Detach& command);
Status apply(Transaction& transaction, const op::MoveEntity& command);

// scene_commands.cpp
Status apply(Transaction& transaction, const op::Emit& command);
Status apply(Transaction& transaction, const op::SetClock& command);

}  // namespace diorama::protocol
