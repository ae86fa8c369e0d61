// What a scene draws, and the work that one request may spend on it.
#pragma once

#include "server/spatial/mesh_pose.hpp"

namespace diorama::server {

/// A step is about one vertex transformed, or one byte held.
inline constexpr std::uint64_t spatial_steps_max = 1'000'000'000;

class StepBudget {
public:
    explicit StepBudget(std::uint64_t steps = spatial_steps_max) : steps_max_{steps} {}

    void spend(std::uint64_t steps) { spent_ += steps; }
    [[nodiscard]] bool exhausted() const { return spent_ > steps_max_; }
    /// Spends, and fails with `limit_exceeded` once too much has been spent.
    Status take(std::uint64_t steps = 0);

private:
    std::uint64_t steps_max_;
    std::uint64_t spent_ = 0;
};

/// A mesh, or a sprite as a mesh of two triangles.
struct Drawn {
    NodeId node{};
    EntityId entity{};
    MeshPose pose{};
};

/// Visits the meshes and sprites of visible nodes, in draw order, until `visit` fails.
Status for_each_drawn(AssetLibrary& library, const protocol::SceneState& state, StepBudget& budget,
                      const std::function<Status(Drawn&&)>& visit);

/// MeshPose::positions(), paid for. Empty for a mesh that is not deformed.
Result<std::vector<Vec3>> deformed_positions(const MeshPose& pose, StepBudget& budget);

/// Calls `visit` with the exact world box of each instance whose loose box is `wanted`.
Status for_each_exact_box(const MeshPose& pose, StepBudget& budget, const std::function<bool(const Bounds&)>& wanted,
                          const std::function<void(const Bounds&)>& visit);

}  // namespace diorama::server
