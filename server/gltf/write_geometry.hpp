// A Geometry, as a primitive. glTF is stricter about its numbers, so they are made to conform.
#pragma once

#include "server/gltf/glb_writer.hpp"

namespace diorama::server::gltf {

struct PrimitiveNeeds {
    /// It is multiplied into the vertices.
    Vec3 size{1};
    /// Missing sets are filled with zeros.
    std::size_t uv_sets = 0;
    bool skinned = false;
};

/// All of the primitive but its material. The geometry's weights must add up to 1.
Object write_geometry(GlbWriter& glb, const Geometry& geometry, const PrimitiveNeeds& needs);

}  // namespace diorama::server::gltf
