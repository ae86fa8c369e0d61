// Where the scene's nodes went in the file.
#pragma once

#include <unordered_map>

#include "protocol/model/scene_state.hpp"

namespace diorama::server::gltf {

struct MorphedNode {
    std::size_t node = 0;
    std::size_t targets = 0;
};

struct WrittenNode {
    protocol::Slot slot = protocol::root_slot;
    /// The one that has its name and its world matrix.
    std::size_t node = 0;
    /// By Path: those that have its position, its orientation and its scale.
    std::array<std::optional<std::size_t>, 3> driven{};
    /// Those that have its meshes with morph targets.
    std::vector<MorphedNode> morphed{};
};

using WrittenNodes = std::unordered_map<NodeId, WrittenNode>;

}  // namespace diorama::server::gltf
