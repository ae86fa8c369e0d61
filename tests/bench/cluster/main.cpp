// Failover, relays and the cost of scenes, with real daemons and PostgreSQL. docs/sizing.md gives the method.
#include <algorithm>
#include <ctime>
#include <sstream>

#include "server/net/network.hpp"
#include "tests/bench/cluster/figures.hpp"
#include "tests/bench/stream/workload/workload.hpp"

namespace diorama::bench {
namespace {

double cpu_ms_of(int process) {
    clockid_t clock{};
    timespec used{};
    check(::clock_getcpuclockid(process, &clock) == 0 && ::clock_gettime(clock, &used) == 0,
          "a process's time is read");
    return (1e3 * static_cast<double>(used.tv_sec)) + (1e-6 * static_cast<double>(used.tv_nsec));
}

}  // namespace

std::unique_ptr<testing::Fleet> start_fleet(std::size_t owners) {
    return std::make_unique<testing::Fleet>(owners, testing::Arguments{}, testing::Arguments{"fsync=on"});
}

Client connect_writer(const std::string& server, const std::string& scene, SceneSettings settings) {
    return Client::connect({.server = server, .scene = scene, .create = settings, .subscribe = false}).value();
}

IdRange create_tree(Client& writer, std::size_t nodes) {
    const IdRange ids = writer.mint_ids(nodes).value();
    Workload workload{nodes};
    workload.number_from(NodeId{ids.first});
    writer.apply(workload.creation()).value();
    return ids;
}

Meter meter_of(const testing::Daemon& daemon) {
    return [&daemon] { return cpu_ms_of(daemon.process().pid()); };
}

Meter meter_of(const testing::Postgres& database) {
    return [&database] {
        // Those that are left out come and go.
        std::istringstream processes{
            database.sql("SELECT pid FROM pg_stat_activity WHERE application_name <> 'psql' AND backend_type <> "
                         "'autovacuum worker'")};
        double total = 0;
        for (int process = 0; processes >> process;) total += cpu_ms_of(process);
        return total;
    };
}

std::vector<double> cpu_ms_per_s(const std::vector<Meter>& meters, const std::function<void()>& work) {
    std::vector<double> used(meters.size());
    std::ranges::transform(meters, used.begin(), [](const Meter& meter) { return meter(); });
    const double seconds = wall_seconds(work);
    for (std::size_t at = 0; at < meters.size(); ++at) used[at] = (meters[at]() - used[at]) / seconds;
    return used;
}

}  // namespace diorama::bench

int main(int argc, char** argv) {
    using namespace diorama::bench;
    Report report{argc, argv};
    diorama::server::raise_descriptor_limit();

    if (report.wants({"failover_s", "freeze_s", "drain_s"})) measure_handovers(report);
    if (report.wants({"direct_100_ms", "direct_1000_ms", "relayed_100_ms", "relayed_1000_ms", "owner_growth",
                      "relay_base_ms", "viewer_hz", "viewer_ms", "viewer_kb", "viewer_kib", "feed_ms", "feed_kb"})) {
        measure_viewers(report);
    }
    if (report.wants({"commit_ms", "relayed_commit_ms"})) measure_commits(report);
    if (report.wants({"idle_scene_ms", "idle_scene_kib", "idle_database_ms", "busy_scene_ms", "busy_database_ms"}))
        measure_scenes(report);
    report.print();
}
