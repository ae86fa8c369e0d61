#include "server/spatial/mesh_pose.hpp"

#include <algorithm>

#include "protocol/model/id_index.hpp"
#include "protocol/model/world_values.hpp"
#include "protocol/support.hpp"

namespace diorama::server {
namespace {

using protocol::SceneState;
using protocol::Slot;

Mat4 scaled(Mat4 matrix, const Vec3& size) {
    for (int axis = 0; axis < 3; ++axis) matrix[axis] *= size[axis];
    return matrix;
}

std::vector<float> active_morph_weights(std::vector<float> weights, std::size_t targets) {
    weights.resize(targets);
    if (std::ranges::all_of(weights, [](float weight) { return weight == 0; })) return {};
    return weights;
}

Result<std::vector<Mat4>> joint_matrices(AssetLibrary& library, const SceneState& state, const Mesh& mesh,
                                         const MeshPose& pose, const FindNode& find_node) {
    std::shared_ptr<const Matrices> binds;
    if (!mesh.inverse_binds.empty()) {
        DIORAMA_LET(loaded, library.matrices(mesh.inverse_binds));
        binds = std::move(loaded);
    }
    if (mesh.joints.size() < pose.geometry->joint_count || (binds && binds->matrices.size() < mesh.joints.size())) {
        return invalid("the mesh's joints do not fit its assets");
    }
    std::vector<Mat4> joints;
    joints.reserve(mesh.joints.size());
    for (const NodeId joint : mesh.joints) {
        const auto slot = find_node(joint);
        Mat4 matrix = slot ? protocol::world_matrix(state, *slot) : pose.world;
        if (slot && binds) matrix *= binds->matrices[joints.size()];
        joints.push_back(scaled(matrix, mesh.size));
    }
    return joints;
}

}  // namespace

FindNode find_nodes_in(const SceneState& state) {
    return [&state, index = std::shared_ptr<protocol::IdIndex>{}](NodeId id) mutable {
        if (!index) {
            index = std::make_shared<protocol::IdIndex>();
            for (Slot slot = 0; slot < state.slot_end; ++slot) {
                if (state.alive(slot)) index->set(raw(state.ids[slot]), slot);
            }
        }
        return index->find(raw(id));
    };
}

Mat4 MeshPose::instance(std::size_t index) const {
    if (skinned()) return Mat4{1};
    return scaled(instances ? world * instances->matrices[index] : world, size);
}

Vec3 MeshPose::position(std::size_t vertex) const {
    Vec3 morphed = geometry->positions[vertex];
    for (std::size_t target = 0; target < morph_weights.size(); ++target) {
        const auto& offsets = geometry->morph_targets[target].positions;
        if (!offsets.empty()) morphed += morph_weights[target] * offsets[vertex];
    }
    if (!skinned()) return morphed;
    Vec3 blended{0};
    for (int influence = 0; influence < 4; ++influence) {
        const float weight = geometry->weights[vertex][influence];
        if (weight == 0) continue;
        const Mat4& joint = joints[geometry->joints[4 * vertex + static_cast<std::size_t>(influence)]];
        blended += weight * Vec3{joint * Vec4{morphed, 1}};
    }
    return blended;
}

std::vector<Vec3> MeshPose::positions() const {
    std::vector<Vec3> all(geometry->positions.size());
    for (std::size_t vertex = 0; vertex < all.size(); ++vertex) all[vertex] = position(vertex);
    return all;
}

Bounds MeshPose::loose_bounds() const {
    Bounds morphed = geometry->bounds;
    for (std::size_t target = 0; target < morph_weights.size(); ++target) {
        const Bounds& offsets = geometry->morph_bounds[target];
        if (offsets.empty()) continue;
        const float weight = morph_weights[target];
        morphed.min += weight * (weight < 0 ? offsets.max : offsets.min);
        morphed.max += weight * (weight < 0 ? offsets.min : offsets.max);
    }
    if (!skinned()) return morphed;
    // A skinned vertex is an average of where its joints would each put it.
    Bounds all;
    for (std::size_t joint = 0; joint < geometry->joint_count; ++joint) all.add(morphed.transformed(joints[joint]));
    return all;
}

Bounds MeshPose::loose_world_bounds() const {
    const Bounds one = loose_bounds();
    Bounds all;
    for (std::size_t index = 0; index < instance_count(); ++index) all.add(one.transformed(instance(index)));
    return all;
}

Result<MeshPose> pose_mesh(AssetLibrary& library, const SceneState& state, Slot slot, const Mesh& mesh,
                           const FindNode& find_node) {
    DIORAMA_LET(geometry, mesh.geometry.empty() ? built_in(mesh.shape) : library.geometry(mesh.geometry));
    MeshPose pose{.geometry = std::move(geometry), .world = protocol::world_matrix(state, slot), .size = mesh.size};
    pose.morph_weights = active_morph_weights(mesh.morph_weights, pose.geometry->morph_targets.size());
    if (!mesh.joints.empty() && pose.geometry->joint_count > 0) {
        DIORAMA_LET(joints, joint_matrices(library, state, mesh, pose, find_node));
        pose.joints = std::move(joints);
    } else if (!mesh.instances.empty()) {
        DIORAMA_LET(instances, library.matrices(mesh.instances));
        pose.instances = std::move(instances);
    }
    return pose;
}

}  // namespace diorama::server
