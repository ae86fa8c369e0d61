// Failover, relays and the cost of scenes, with real daemons and PostgreSQL. docs/performance.md gives the method.
#include <ctime>

#include "server/net/network.hpp"
#include "tests/bench/cluster/figures.hpp"
#include "tests/bench/stream/workload/workload.hpp"

namespace diorama::bench {
namespace {

double cpu_ms_of(const std::vector<int>& processes) {
    double total = 0;
    for (const int process : processes) {
        clockid_t clock{};
        timespec used{};
        check(::clock_getcpuclockid(process, &clock) == 0 && ::clock_gettime(clock, &used) == 0, "a process's time is read");
        total += 1e3 * static_cast<double>(used.tv_sec) + 1e-6 * static_cast<double>(used.tv_nsec);
    }
    return total;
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

std::vector<double> cpu_ms_per_s(const std::vector<std::vector<int>>& groups, const std::function<void()>& work) {
    std::vector<double> used(groups.size());
    std::ranges::transform(groups, used.begin(), cpu_ms_of);
    const double seconds = wall_seconds(work);
    for (std::size_t group = 0; group < groups.size(); ++group) used[group] = (cpu_ms_of(groups[group]) - used[group]) / seconds;
    return used;
}

}  // namespace diorama::bench

int main(int argc, char** argv) {
    using namespace diorama::bench;
    Report report{argc, argv};
    diorama::server::raise_descriptor_limit();

    if (report.wants({"failover_s", "drain_s"})) measure_handovers(report);
    if (report.wants({"direct_100_ms", "direct_1000_ms", "relayed_100_ms", "relayed_1000_ms", "owner_growth", "relay_viewer_ms", "relay_viewer_kib"})) {
        measure_viewers(report);
    }
    if (report.wants({"commit_ms", "relayed_commit_ms"})) measure_commits(report);
    if (report.wants({"idle_scene_ms", "idle_scene_kib", "busy_scene_ms", "busy_scene_database_ms"})) measure_scenes(report);
    report.print();
}
