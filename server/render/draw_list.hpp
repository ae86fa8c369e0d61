// What one pass draws, in order, laid out as the shaders read it.
#pragma once

#include <span>

#include "server/render/scenery.hpp"
#include "server/render/viewpoint.hpp"

namespace diorama::server::drawing {

/// The top three rows of an affine matrix.
using Rows = std::array<Vec4, 3>;

inline Rows rows_of(const Mat4& matrix) {
    const Mat4 rows = glm::transpose(matrix);
    return {rows[0], rows[1], rows[2]};
}

struct Instance {
    Rows placement{};
    Vec4 linear_color{1};
    /// A mesh's metalness and roughness, or a sprite's region.
    Vec4 parameters{0};
    NodeId node{};
};

/// Instances that one call draws. One that has a pose draws a single instance.
struct DrawBatch {
    const Look* look = nullptr;
    std::size_t first = 0;
    std::size_t count = 1;
    bool mirrored = false;
    /// Light from afar varies so little across each triangle that it need be worked out only at the corners.
    bool evenly_lit = false;

    const MeshPose* pose = nullptr;
    /// The id of the pose's `instances`, here called copies.
    const AssetId* copies = nullptr;
    /// Places in DrawList::deformations: three rows for each joint, then (weight, target) for each morph in effect.
    std::size_t first_joint = 0;
    std::size_t first_morph = 0;
    std::size_t morph_count = 0;
};

/// It points into the Scenery, so it is valid until that is next changed.
struct DrawList {
    std::vector<DrawBatch> batches{};
    std::vector<Instance> instances{};
    std::vector<Vec4> deformations{};

    /// Lines and points count as triangles.
    [[nodiscard]] std::size_t triangle_count() const;
};

/// Opaque meshes by look, then blended meshes and particles from far to near, then sprites in draw order.
DrawList list_seen(Scenery& scenery, std::span<const DrawableKey> keys, std::span<const Particle> particles,
                   const Viewpoint& view);
/// Those of `keys` that cast a shadow.
DrawList list_casters(const Scenery& scenery, std::span<const DrawableKey> keys);

}  // namespace diorama::server::drawing
