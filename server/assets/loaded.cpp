#include "server/assets/loaded.hpp"

#include <algorithm>

namespace diorama::server {
namespace {

std::vector<std::uint32_t> drawn_subset_of(const Geometry& geometry) {
    std::vector<bool> drawn(geometry.positions.size(), geometry.indices.empty());
    for (const std::uint32_t index : geometry.indices) drawn[index] = true;
    std::vector<std::uint32_t> subset;
    if (std::find(drawn.begin(), drawn.end(), false) == drawn.end()) return subset;
    for (std::uint32_t vertex = 0; vertex < drawn.size(); ++vertex) {
        if (drawn[vertex]) subset.push_back(vertex);
    }
    return subset;
}

/// A vertex with no weight at all follows its first joint.
Vec4 adding_up_to_one(const Vec4& weights) {
    const double sum = double{weights.x} + weights.y + weights.z + weights.w;
    return sum > 0 ? Vec4{glm::dvec4{weights} / sum} : Vec4{1, 0, 0, 0};
}

Bounds bounds_of(const LoadedGeometry& geometry, const std::vector<Vec3>& points) {
    Bounds bounds;
    if (!points.empty()) geometry.for_each_drawn_vertex([&](std::size_t vertex) { bounds.add(points[vertex]); });
    return bounds;
}

}  // namespace

std::size_t joints_needed(const Geometry& geometry) {
    return geometry.joints.empty() ? 0 : std::size_t{std::ranges::max(geometry.joints)} + 1;
}

LoadedGeometry prepare_geometry(std::string key, Geometry geometry) {
    LoadedGeometry loaded{std::move(geometry), std::move(key)};
    loaded.drawn_subset = drawn_subset_of(loaded);
    loaded.joint_count = joints_needed(loaded);
    loaded.bounds = bounds_of(loaded, loaded.positions);
    for (const MorphTarget& target : loaded.morph_targets) {
        loaded.morph_bounds.push_back(bounds_of(loaded, target.positions));
    }
    for (Vec4& weights : loaded.weights) weights = adding_up_to_one(weights);
    return loaded;
}

}  // namespace diorama::server
