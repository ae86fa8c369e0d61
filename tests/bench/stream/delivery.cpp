// How soon deltas reach many subscribers.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "tests/bench/stream/contenders.hpp"
#include "tests/bench/stream/crowd.hpp"
#include "tests/bench/stream/figures.hpp"

namespace diorama::bench {
namespace {

using Seconds = std::chrono::duration<double>;

class Audience {
public:
    static constexpr int rate_hz = 30;

    /// The share of ticks whose delta every subscriber had before the next tick was due.
    double share_on_time(std::size_t subscribers, int seconds) {
        const Ticks ticks{.warm_up = rate_hz / 2, .measured = seconds * rate_hz};
        // The replica is one of them.
        crowd_.resize(subscribers - 1);
        const auto before = raw(server_.revision());
        const Instant first_due = server_.run(ticks).first_due;
        const auto logs = crowd_.logs_through(server_.revision());
        check(raw(server_.revision()) == before + ticks.warm_up + ticks.measured, "each tick has one revision");
        check_replica(replica_, server_.expected(), {.metres = 0.001, .degrees = 0.05});

        int on_time = 0;
        for (int tick = ticks.warm_up; tick < ticks.warm_up + ticks.measured; ++tick) {
            const auto deadline = first_due + Seconds{(tick + 1.0) / rate_hz};
            const auto had_it = [&](const Crowd::Log& log) {
                return log.reached(Revision{before + tick + 1}) <= deadline;
            };
            on_time += std::ranges::all_of(logs, had_it) ? 1 : 0;
        }
        return static_cast<double>(on_time) / ticks.measured;
    }

private:
    DioramaServer server_{Workload::usual_nodes, rate_hz};
    Client replica_ = Client::connect(server_.client_options(Encoding::quantised)).value();
    Crowd crowd_{server_.port(), Encoding::quantised};
};

/// Sends commands at random moments while the workload runs. Returns the p99 of their times to each of the first
/// `counted` subscribers, in tick periods.
double latency_p99(DioramaServer& server, Crowd& crowd, std::size_t counted, std::mt19937& random) {
    constexpr double rate_hz = 60;
    // Long enough for a stalled subscriber to fill its window, and then stay behind.
    constexpr int ticks = 180;
    struct Probe {
        Instant sent;
        Revision revision{};
    };
    std::deque<Probe> probes;
    std::exponential_distribution<double> gap_s{2 * rate_hz};

    server.start({.measured = ticks});
    const auto end = Instant::clock::now() + Seconds{ticks / rate_hz};
    while (Instant::clock::now() < end) {
        std::this_thread::sleep_for(Seconds{gap_s(random)});
        const auto size = static_cast<float>(probes.size() % 2 + 1);
        Probe& probe = probes.emplace_back(Probe{Instant::clock::now()});
        const auto note = [&probe](const Result<Receipt>& receipt) { probe.revision = receipt.value().revision; };
        server.writer().submit({op::Set{"node0", {.scale = Vec3{size, size, size}}}}, {.on_applied = note}).value();
    }
    server.finish();
    // The writer's barrier would hasten the last deltas, so it comes after them.
    std::this_thread::sleep_for(Seconds{2 / rate_hz});
    server.writer().flush().value();

    const auto logs = crowd.logs_through(server.revision());
    std::vector<double> periods;
    for (const Crowd::Log& log : std::span{logs}.first(counted)) {
        for (const Probe& probe : probes)
            periods.push_back(Seconds{log.reached(probe.revision) - probe.sent}.count() * rate_hz);
    }
    return percentile(std::move(periods), 0.99);
}

}  // namespace

void measure_audience(Report& report) {
    constexpr std::array<std::size_t, 9> sizes{100, 250, 500, 750, 1000, 1250, 1500, 2000, 3000};
    constexpr double share_needed = 0.99;
    Audience audience;

    // Short trials find where to start, and only a whole run counts.
    std::size_t step = std::ranges::find(sizes, 1000) - sizes.begin();
    while (step + 1 < sizes.size() && audience.share_on_time(sizes[step + 1], 3) == 1) ++step;
    double share = audience.share_on_time(sizes[step], 20);
    while (share < share_needed && step > 0) share = audience.share_on_time(sizes[--step], 20);

    report.add("clients_30hz", share >= share_needed ? static_cast<double>(sizes[step]) : 0, at_least(1000),
               fmt::format("{:.1f}% of ticks reached all of them on time", share * 100));
}

void measure_latency(Report& report) {
    // With the replica, there are 100.
    constexpr std::size_t clients = 99;
    constexpr std::size_t stalled = 10;
    DioramaServer server;
    auto replica = Client::connect(server.client_options()).value();
    Crowd crowd{server.port(), Encoding::packed};
    crowd.resize(clients);
    std::mt19937 random{1};

    std::vector<double> latencies;
    std::vector<double> slowdowns;
    for (int count = 0; count < rounds; ++count) {
        latencies.push_back(latency_p99(server, crowd, clients, random));
        crowd.stall(stalled);
        slowdowns.push_back(latency_p99(server, crowd, clients - stalled, random) / latencies.back());
        crowd.stall(0);
        crowd.logs_through(server.revision());
    }
    check_replica(replica, server.expected());
    report.add("latency_ticks", median(latencies), at_most(1.5),
               fmt::format("p99 {:.1f} ms at 60 Hz", median(latencies) * 1e3 / 60));
    report.add("stalled_slowdown", median(slowdowns), at_most(1.1), "the stalled ones caught up afterwards");
}

}  // namespace diorama::bench
