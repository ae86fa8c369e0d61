// A primitive of a mesh, as a Geometry.
#pragma once

#include "server/gltf/buffers.hpp"

namespace diorama::server::gltf {

/// Strips, fans and loops become lists. Nothing if it fails, or if the primitive draws nothing.
std::optional<Geometry> read_geometry(Buffers& buffers, const Field& primitive);

}  // namespace diorama::server::gltf
