// Meshes, sprites, cameras and lights. A glTF node holds one mesh, one camera and one light, so more go on children.
#pragma once

#include "server/gltf/write_geometry.hpp"
#include "server/gltf/write_material.hpp"
#include "server/gltf/written_nodes.hpp"
#include "server/spatial/mesh_pose.hpp"

namespace diorama::server::gltf {

class EntityWriter {
public:
    /// `nodes` must be complete, because a skin can name any of them.
    EntityWriter(GlbWriter& glb, AssetLibrary& library, const protocol::SceneState& state, const WrittenNodes& nodes)
        : glb_{glb}, library_{library}, state_{state}, nodes_{nodes}, materials_{glb, library} {}

    Status write(WrittenNode& holder);

private:
    /// Meshes that are posed alike, and so can be the primitives of one.
    struct Group {
        Mesh pose;
        std::vector<std::string> primitives{};
    };

    Status add_mesh(const Mesh& mesh, std::vector<Group>& groups);
    Status add_sprite(const Sprite& sprite, Vec2 size, std::vector<Group>& groups);
    static void add_primitive(Mesh pose, const Object& primitive, std::vector<Group>& groups);
    Status write_group(const Group& group, std::size_t node, WrittenNode& holder);
    Result<std::vector<std::size_t>> write_instances(const AssetId& instances, std::size_t node);
    Result<std::size_t> write_skin(const Mesh& mesh, std::size_t node);
    std::size_t stand_in(protocol::Slot joint);

    GlbWriter& glb_;
    AssetLibrary& library_;
    const protocol::SceneState& state_;
    const WrittenNodes& nodes_;
    MaterialWriter materials_;
    FindNode find_node_ = find_nodes_in(state_);

    /// By geometry and PrimitiveNeeds.
    std::unordered_map<std::string, Object> primitives_;
    std::unordered_map<AssetId, Object> instance_attributes_;
    std::unordered_map<protocol::Slot, std::size_t> stand_ins_;
};

}  // namespace diorama::server::gltf
