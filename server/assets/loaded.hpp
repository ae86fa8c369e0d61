// Geometry that is ready for use, and the built-in shapes.
#pragma once

#include <diorama/assets.hpp>
#include <diorama/entity.hpp>
#include <memory>

#include "server/assets/bounds.hpp"

namespace diorama::server {

/// Each vertex's weights add up to 1.
struct LoadedGeometry : Geometry {
    /// The asset's id, or a built-in shape's name. Equal keys mean equal contents.
    std::string key{};
    /// Of the vertices that are drawn, before morphs and skins.
    Bounds bounds{};
    /// Of each morph target's position offsets. Empty for a target that has none.
    std::vector<Bounds> morph_bounds{};
    /// The vertices that are drawn, each once. Empty if they all are.
    std::vector<std::uint32_t> drawn_subset{};
    /// One more than the highest of `joints`.
    std::size_t joint_count = 0;

    void for_each_drawn_vertex(auto&& visit) const {
        for (const std::uint32_t vertex : drawn_subset) visit(std::size_t{vertex});
        if (!drawn_subset.empty()) return;
        for (std::size_t vertex = 0; vertex < positions.size(); ++vertex) visit(vertex);
    }
};

/// One more than the highest of `joints`, or 0.
std::size_t joints_needed(const Geometry& geometry);

/// `geometry` must be valid.
LoadedGeometry prepare_geometry(std::string key, Geometry geometry);

/// All but the axes span -0.5 to 0.5. Those made of triangles have normals and uv0.
/// The box has 12 triangles. The cylinder and the cone stand along Y. The plane and the grid lie in XZ, facing +Y.
/// The grid and the axes are lines. The axes run from the origin to 1, in red, green and blue.
const std::shared_ptr<const LoadedGeometry>& built_in(Shape shape);

}  // namespace diorama::server
