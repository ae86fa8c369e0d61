// A node's transform as glTF can hold it: a chain of nested nodes, each with a position, an orientation and a scale.
#pragma once

#include <bitset>

#include "protocol/model/scene_state.hpp"
#include "server/gltf/format.hpp"

namespace diorama::server::gltf {

struct ChainLink {
    Pose pose{};
    /// By Path: the parts of the pose that are the node's own, and that a clip can drive.
    std::bitset<3> driven{};
};

struct Chain {
    /// The outermost first. The last has the node's world matrix.
    std::vector<ChainLink> links{};
    /// It starts from the world, and not from the node's parent.
    bool from_world = false;
    /// It cancels part of the parent's transform, and so holds only while that stays as it is.
    bool cancels_parent = false;
};

/// A node that no clip moves has one link, or two if it shears. An `animated` one keeps its own values apart from the
/// rest. `state` must have current world values.
Chain chain_of(const protocol::SceneState& state, protocol::Slot slot, bool from_world, bool animated);

/// One pose, or two.
std::vector<ChainLink> links_of(const glm::dmat4& matrix);

}  // namespace diorama::server::gltf
