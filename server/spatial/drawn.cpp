#include "server/spatial/drawn.hpp"

#include "protocol/model/order.hpp"
#include "protocol/model/world_values.hpp"
#include "protocol/support.hpp"

namespace diorama::server {
namespace {

constexpr std::uint64_t instance_steps = 16;

MeshPose pose_sprite(const protocol::SceneState& state, protocol::Slot slot) {
    static const auto square = std::make_shared<const LoadedGeometry>(prepare_geometry(
        "sprite", {.positions = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}, .indices = {0, 1, 2, 0, 2, 3}}));
    return {
        .geometry = square, .world = protocol::world_matrix(state, slot), .size = {state.attributes[slot]->size, 1}};
}

/// True if each world coordinate depends on one local coordinate alone, so that boxes transform exactly.
bool keeps_axes(const Mat4& matrix) {
    for (int row = 0; row < 3; ++row) {
        if (int{matrix[0][row] != 0} + int{matrix[1][row] != 0} + int{matrix[2][row] != 0} > 1) return false;
    }
    return true;
}

}  // namespace

Status StepBudget::take(std::uint64_t steps) {
    spend(steps);
    if (!exhausted()) return {};
    return make_error(Errc::limit_exceeded, "measuring this scene takes more than the limit of {} steps", steps_max_);
}

Status for_each_drawn(AssetLibrary& library, const protocol::SceneState& state, StepBudget& budget,
                      const std::function<Status(Drawn&&)>& visit) {
    const FindNode find_node = find_nodes_in(state);
    const auto visit_node = [&](protocol::Slot slot) -> Status {
        for (const Entity& entity : state.entities[slot]->items) {
            const auto* mesh = std::get_if<Mesh>(&entity.data);
            if (!mesh && !std::holds_alternative<Sprite>(entity.data)) continue;
            DIORAMA_LET(pose, mesh ? pose_mesh(library, state, slot, *mesh, find_node) : pose_sprite(state, slot));
            DIORAMA_TRY(budget.take(pose.joints.size() * sizeof(Mat4) + pose.morph_weights.size() * sizeof(float)));
            DIORAMA_TRY(visit({state.ids[slot], entity.id, std::move(pose)}));
        }
        return {};
    };
    if (!state.attributes[protocol::root_slot]->visible) return {};
    DIORAMA_TRY(visit_node(protocol::root_slot));
    for (const protocol::Slot slot : protocol::draw_order(state)) DIORAMA_TRY(visit_node(slot));
    return {};
}

Result<std::vector<Vec3>> deformed_positions(const MeshPose& pose, StepBudget& budget) {
    if (!pose.deformed()) return std::vector<Vec3>{};
    DIORAMA_TRY(budget.take(pose.geometry->positions.size() * (sizeof(Vec3) + pose.morph_weights.size())));
    return pose.positions();
}

Status for_each_exact_box(const MeshPose& pose, StepBudget& budget, const std::function<bool(const Bounds&)>& wanted,
                          const std::function<void(const Bounds&)>& visit) {
    DIORAMA_TRY(budget.take(pose.instance_count() * instance_steps));
    const Bounds loose = pose.loose_bounds();
    std::vector<Vec3> deformed;
    for (std::size_t instance = 0; instance < pose.instance_count(); ++instance) {
        const Mat4 matrix = pose.instance(instance);
        Bounds box = loose.transformed(matrix);
        if (!wanted(box)) continue;
        if (pose.deformed() && deformed.empty()) {
            DIORAMA_LET(positions, deformed_positions(pose, budget));
            deformed = std::move(positions);
        }
        if (pose.deformed() || !keeps_axes(matrix)) {
            const auto& points = pose.deformed() ? deformed : pose.geometry->positions;
            DIORAMA_TRY(budget.take(points.size()));
            box = {};
            pose.geometry->for_each_drawn_vertex(
                [&](std::size_t vertex) { box.add(Vec3{matrix * Vec4{points[vertex], 1}}); });
        }
        visit(box);
    }
    return {};
}

}  // namespace diorama::server
