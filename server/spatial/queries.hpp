// Measures what a scene draws, on the CPU. `state` must have current world values.
// These may wait for the disk, and fail with `limit_exceeded` when the budget runs out.
#pragma once

#include <diorama/render.hpp>

#include "server/spatial/drawn.hpp"

namespace diorama::server {

struct DrawnTotals {
    /// Over all instances. A sprite has two, and particles have none.
    std::uint64_t triangles = 0;
    /// Exact, in world space.
    Bounds bounds{};
};

Result<DrawnTotals> measure(AssetLibrary& library, const protocol::SceneState& state, StepBudget budget = StepBudget{});

/// The nodes, in draw order, that draw something whose exact world box touches `box`.
Result<std::vector<NodeId>> nodes_touching(AssetLibrary& library, const protocol::SceneState& state, const Box& box,
                                           StepBudget budget = StepBudget{});

/// One hit for each ray. Both sides of a triangle count. Of two at one distance, the one drawn later wins.
Result<std::vector<Hit>> cast_rays(AssetLibrary& library, const protocol::SceneState& state, std::span<const Ray> rays,
                                   StepBudget budget = StepBudget{});

}  // namespace diorama::server
