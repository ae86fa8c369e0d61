// Puts a command's Properties onto a node.
#pragma once

#include "protocol/edit/transaction.hpp"

namespace diorama::protocol {

Status set_properties(Transaction& transaction, Slot slot, const Properties& properties);

/// Refuses attributes that a node's compose mode has no use for.
Status check_compose_mode(const Attributes& attributes);

/// Creates a node from `values`, with `properties` over them. Those of the pose go into the initial state too.
Result<Slot> create_node(Transaction& transaction, Slot parent, std::optional<NodeId> id, NodeValues&& values,
                         const Properties& properties);

/// Resolves a node that is to be transformed, moved or copied: any but the root. `verb` is as in "cannot be moved".
Result<Slot> resolve_below_root(Transaction& transaction, const NodeRef& node, std::string_view verb);

/// Refuses a value that float32 cannot hold. `what` is "position" or the like.
Result<Vec3> storable(const glm::dvec3& value, std::string_view what);

}  // namespace diorama::protocol
