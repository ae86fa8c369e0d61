// Resolves references as if one subtree were the whole scene.
#pragma once

#include "protocol/model/scene.hpp"

namespace diorama::protocol {

/// "/" is `subtree`, and names count only inside it. A node outside fails just as one that does not exist, and so
/// does every node while `subtree` is dead. With root_id, it is Scene::resolve(). `steps` gains the nodes searched.
Result<Slot> resolve_within(Scene& scene, NodeId subtree, const NodeRef& node, std::size_t* steps = nullptr);

/// The node, if it lives and is `subtree` or lies under it.
std::optional<Slot> find_within(Scene& scene, NodeId subtree, NodeId node);

}  // namespace diorama::protocol
