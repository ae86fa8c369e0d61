// What a single node holds, apart from its mesh.
#pragma once

#include <diorama/entity.hpp>
#include <diorama/node.hpp>

#include "server/gltf/decompose.hpp"
#include "server/gltf/document.hpp"

namespace diorama::server::gltf {

std::string read_name(const Field& holder);
PoseAndRemainder read_transform(const Field& node);
/// The members of an object. Any other value goes under the key "extras".
std::optional<Metadata> read_extras(const Field& holder);
Entity read_camera(const Field& camera);
Entity read_light(const Field& light);

}  // namespace diorama::server::gltf
