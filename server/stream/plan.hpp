// Which nodes a delta speaks of. Their values are read only when it is written.
#pragma once

#include "server/editing.hpp"

namespace diorama::server {

struct Plan {
    /// Sent whole.
    std::vector<Slot> members;
    /// Sent whole, with only their transforms.
    std::vector<Slot> ancestors;
    std::vector<Slot> placed;
    /// For each field, the nodes whose value is sent.
    std::array<std::vector<Slot>, protocol::field_count> changed;
    std::vector<NodeId> destroyed;
    std::vector<NodeId> left;
};

/// The delta since nothing. `roots` are the view's living roots.
Plan plan_snapshot(const protocol::SceneState& state, const std::vector<Slot>& roots);

/// Turns a plan into Changes, a chunk at a time.
class PlanWriter {
public:
    PlanWriter(Plan plan, protocol::Detail detail) : plan_{std::move(plan)}, detail_{detail} {}

    /// Writes rows until they weigh about `bytes_max`. `state` must be the one that the plan was made from.
    protocol::Changes next(const protocol::SceneState& state, std::size_t bytes_max);
    [[nodiscard]] bool done() const { return done_; }

private:
    Plan plan_;
    protocol::Detail detail_;
    /// Counted through the plan's lists, one after another.
    std::size_t written_ = 0;
    bool done_ = false;
};

}  // namespace diorama::server
