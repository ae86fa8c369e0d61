// Diorama's side of the stream benchmark: the real server, with an update callback that moves the workload.
//
//     bench_stream_server DATA_FOLDER NODES TICK_RATE
//
// It prints its port, and reads the id of the first node, once a client has made the scene. After that, each line of
// input is "WARM_UP MEASURED", two counts of ticks to run. It answers with the CPU seconds of the whole process for a
// measured tick, and with the time at which the first tick was due, in nanoseconds of the steady clock.
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <ctime>
#include <diorama/server.hpp>
#include <future>
#include <iostream>

#include "server/net/network.hpp"
#include "tests/bench/stream/workload/workload.hpp"

namespace diorama::bench {
namespace {

using Clock = std::chrono::steady_clock;

double process_cpu_s() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

struct Run {
    void tick(LiveScene& scene) {
        // A tick can begin late, and never early.
        const auto start = Clock::now() - ticks * period;
        first_due = std::min(first_due, start);
        // One that is a whole period late shares the next one's delta, which must not make ticks look cheaper.
        if (ticks >= warm_up && ticks < warm_up + measured && start - first_due < period) ++flushed;
        if (ticks == warm_up) cpu_s = -process_cpu_s();
        if (ticks++ < warm_up + measured) {
            scene.apply(workload.advance()).value();
            return;
        }
        cpu_s += process_cpu_s();
        scene.remove(registration);
        ended.set_value();
    }

    Workload& workload;
    Clock::duration period;
    int warm_up;
    int measured;

    Registration registration{};
    int ticks = 0;
    int flushed = 0;
    double cpu_s = 0;
    Clock::time_point first_due = Clock::time_point::max();
    std::promise<void> ended{};
};

void serve(const std::string& folder, std::size_t nodes, double tick_rate) {
    spdlog::set_level(spdlog::level::warn);
    server::raise_descriptor_limit();
    auto server = Server::start({.data = folder, .render = false}).value();
    std::cout << server.url().substr(server.url().rfind(':') + 1) << '\n' << std::flush;

    Workload workload{nodes};
    std::uint64_t first_id = 0;
    std::cin >> first_id;
    workload.number_from(NodeId{first_id});

    const auto period = std::chrono::round<Clock::duration>(std::chrono::duration<double>{1 / tick_rate});
    for (int warm_up = 0, measured = 0; std::cin >> warm_up >> measured;) {
        const auto run = std::make_shared<Run>(Run{workload, period, warm_up, measured});
        const auto ended = run->ended.get_future();
        const auto start = [run](LiveScene& scene) {
            run->registration = scene.on_update(0, [run](LiveScene& live, double /*dt*/) { run->tick(live); });
        };
        server.with_scene("stream", {}, start).value();
        ended.wait();
        std::cout << run->cpu_s / std::max(run->flushed, 1) << ' ' << run->first_due.time_since_epoch().count() << '\n'
                  << std::flush;
    }
}

}  // namespace
}  // namespace diorama::bench

int main(int argc, char** argv) try {
    if (argc != 4) return 2;
    diorama::bench::serve(argv[1], std::stoul(argv[2]), std::stod(argv[3]));
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
