// The queries that need only boxes.
#include <glm/vector_relational.hpp>

#include "protocol/support.hpp"
#include "server/spatial/queries.hpp"

namespace diorama::server {
namespace {

bool at_most(const Vec3& low, const Vec3& high) { return glm::all(glm::lessThanEqual(low, high)); }

}  // namespace

Result<DrawnTotals> measure(AssetLibrary& library, const protocol::SceneState& state, StepBudget budget) {
    DrawnTotals totals;
    const std::function<bool(const Bounds&)> may_widen = [&](const Bounds& box) {
        return !at_most(totals.bounds.min, box.min) || !at_most(box.max, totals.bounds.max);
    };
    const std::function<void(const Bounds&)> widen = [&](const Bounds& box) { totals.bounds.add(box); };
    DIORAMA_TRY(for_each_drawn(library, state, budget, [&](const Drawn& drawn) {
        totals.triangles += drawn.pose.geometry->triangle_count() * drawn.pose.instance_count();
        return for_each_exact_box(drawn.pose, budget, may_widen, widen);
    }));
    return totals;
}

Result<std::vector<NodeId>> nodes_touching(AssetLibrary& library, const protocol::SceneState& state, const Box& box,
                                           StepBudget budget) {
    if (!at_most(box.min, box.max)) return invalid_field("box", "must have a min that is at most its max");
    std::vector<NodeId> nodes;
    DIORAMA_TRY(for_each_drawn(library, state, budget, [&](const Drawn& drawn) {
        const auto adds_node = [&](const Bounds& bounds) {
            const bool listed = !nodes.empty() && nodes.back() == drawn.node;
            return !listed && at_most(box.min, bounds.max) && at_most(bounds.min, box.max);
        };
        return for_each_exact_box(drawn.pose, budget, adds_node, [&](const Bounds& bounds) {
            if (adds_node(bounds)) nodes.push_back(drawn.node);
        });
    }));
    return nodes;
}

}  // namespace diorama::server
