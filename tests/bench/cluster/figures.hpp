// The measurements of the cluster group, and what they share.
#pragma once

#include <diorama/client.hpp>

#include "tests/bench/harness/harness.hpp"
#include "tests/support/cluster/fleet.hpp"

namespace diorama::bench {

void measure_handovers(Report& report);
void measure_viewers(Report& report);
void measure_commits(Report& report);
void measure_scenes(Report& report);

/// Daemons at their default settings, on a PostgreSQL that syncs.
std::unique_ptr<testing::Fleet> start_fleet(std::size_t owners);
/// A client that creates the scene if need be, and does not subscribe.
Client connect_writer(const std::string& server, const std::string& scene, SceneSettings settings = {});
/// Creates a random tree of named nodes, and returns their ids.
IdRange create_tree(Client& writer, std::size_t nodes);

/// Reads how many milliseconds of CPU, user and kernel, something has used so far.
using Meter = std::function<double()>;
Meter meter_of(const testing::Daemon& daemon);
/// Its sessions, and its own workers.
Meter meter_of(const testing::Postgres& database);
/// What each meter gains in a second of `work`.
std::vector<double> cpu_ms_per_s(const std::vector<Meter>& meters, const std::function<void()>& work);

}  // namespace diorama::bench
