// Where a mesh's vertices are in the world. The renderer, stats, picking and export all go by this.
//
//     DIORAMA_LET(pose, pose_mesh(library, state, slot, mesh, find_node));
//     world position = pose.instance(i) * pose.position(vertex)
#pragma once

#include <functional>

#include "protocol/model/scene_state.hpp"
#include "server/assets/library.hpp"

namespace diorama::server {

/// Finds a joint. It returns nothing for a node that has been destroyed.
using FindNode = std::function<std::optional<protocol::Slot>(NodeId)>;

/// A FindNode for a pinned state, which has no index. It builds one at its first call. `state` must outlive it.
FindNode find_nodes_in(const protocol::SceneState& state);

struct MeshPose {
    std::shared_ptr<const LoadedGeometry> geometry{};
    /// Null for a mesh that is drawn once. A skinned mesh has none.
    std::shared_ptr<const Matrices> instances{};
    /// The node's world matrix.
    Mat4 world{1};
    Vec3 size{1};
    /// One for each of the geometry's morph targets, or empty if they are all zero.
    std::vector<float> morph_weights{};
    /// From the geometry's space to the world: joint's world * inverse bind * size. Empty without a skin.
    /// A destroyed joint holds the bind pose under the mesh's node: world * size.
    std::vector<Mat4> joints{};

    [[nodiscard]] bool skinned() const { return !joints.empty(); }
    [[nodiscard]] bool deformed() const { return skinned() || !morph_weights.empty(); }

    [[nodiscard]] std::size_t instance_count() const { return instances ? instances->matrices.size() : 1; }
    /// world * instance * size. For a skinned mesh it is the identity, because its joints lead to the world.
    [[nodiscard]] Mat4 instance(std::size_t index) const;

    /// A vertex after morphs and the skin.
    [[nodiscard]] Vec3 position(std::size_t vertex) const;
    /// position() of every vertex.
    [[nodiscard]] std::vector<Vec3> positions() const;

    /// Holds position() of every vertex drawn, and may be larger. It reads no vertex.
    [[nodiscard]] Bounds loose_bounds() const;
    /// The same in world space, over all instances.
    [[nodiscard]] Bounds loose_world_bounds() const;
};

/// `state` must have current world values. It may wait for the disk, and fails if an asset cannot be read.
Result<MeshPose> pose_mesh(AssetLibrary& library, const protocol::SceneState& state, protocol::Slot slot,
                           const Mesh& mesh, const FindNode& find_node);

}  // namespace diorama::server
