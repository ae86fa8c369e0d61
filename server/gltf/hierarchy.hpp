// Which of a model's nodes are imported, and under which.
#pragma once

#include "server/gltf/document.hpp"

namespace diorama::server::gltf {

struct Placed {
    /// An index into the model's nodes.
    std::size_t node = 0;
    std::optional<std::size_t> parent{};
};

/// The nodes of `scene`, parents first, and then the trees of any joints that it needs and leaves out.
/// It fails if any of the model's nodes has two parents or lies on a cycle.
std::vector<Placed> read_hierarchy(const Field& nodes, const Field& scene);

}  // namespace diorama::server::gltf
