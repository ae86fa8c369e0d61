// Holds the product's trees against the model.
#pragma once

#include <diorama/scene_info.hpp>
#include <diorama/tree.hpp>

#include "server/scheduler/scheduler_changes.hpp"
#include "tests/simulation/interpreter.hpp"

namespace diorama::simulation {

/// Reads on from "differs from the model: ".
using Difference = std::optional<std::string>;

/// Exact, but for the stated error of the quantised encoding.
Difference compare_replica(const Sight& sight, const Tree& replica, Encoding encoding);
/// Exact, and with the initial states, which only the server has.
Difference compare_server(const Model& model, protocol::Scene& scene);

/// Names the actions, the clips, those that play, and the timers. Empty if there are none.
std::string list_work(const server::SchedulerChanges& whole);

/// Takes from the server the last bits of the poses that were computed, and the poses that the model cannot know.
void settle_doubts(Forecast& forecast, protocol::Scene& scene);
/// Takes all of the nodes from the server.
void adopt(Model& model, protocol::Scene& scene);

}  // namespace diorama::simulation
