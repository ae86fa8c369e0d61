// What a tick, a join and a write cost.
#include <fmt/core.h>

#include "tests/bench/stream/contenders.hpp"
#include "tests/bench/stream/crowd.hpp"
#include "tests/bench/stream/figures.hpp"
#include "tests/support/daemon.hpp"

namespace diorama::bench {

void measure_bytes(Report& report) {
    constexpr Ticks ticks{.measured = 120};
    constexpr double changed_nodes = ticks.measured * Workload::moved_per_tick;
    ColyseusServer peer{Workload::usual_nodes, 1};
    peer.run(ticks);
    peer.check_replica();

    DioramaServer server;
    auto exact = Client::connect(server.client_options(Encoding::packed)).value();
    auto rounded = Client::connect(server.client_options(Encoding::quantised)).value();
    Crowd packed{server.port(), Encoding::packed};
    Crowd quantised{server.port(), Encoding::quantised};
    packed.resize(1);
    quantised.resize(1);
    server.run(ticks);
    check_replica(exact, server.expected());
    check_replica(rounded, server.expected(), {.metres = 0.001, .degrees = 0.05});

    const auto per_node = [&](Crowd& crowd) {
        const auto deltas = crowd.logs_through(server.revision()).front().deltas;
        std::size_t bytes = 0;
        std::size_t nodes = 0;
        for (std::size_t at = 1; at < deltas.size(); ++at) {
            // Late ticks share a delta, in which a node that moved twice would count twice and be sent once.
            if (raw(deltas[at].revision) != raw(deltas[at - 1].revision) + 1) continue;
            bytes += deltas[at].bytes;
            nodes += Workload::moved_per_tick;
        }
        check(nodes > 0, "some ticks have a delta of their own");
        return static_cast<double>(bytes) / static_cast<double>(nodes);
    };
    report.add("packed_bytes", per_node(packed), at_most(19),
               fmt::format("Colyseus {:.1f}", peer.patch_bytes() / changed_nodes));
    report.add("quantised_bytes", per_node(quantised), at_most(7.5), "within 1 mm and 0.05 degrees");
}

void measure_ticks(Report& report, std::size_t clients, Target target) {
    // Two seconds, so that each round has its share of the journal's work and of collecting garbage.
    constexpr Ticks round{.warm_up = 15, .measured = 120};
    ColyseusServer peer{Workload::usual_nodes, clients};
    peer.run(round);

    DioramaServer server;
    auto replica = Client::connect(server.client_options()).value();
    Crowd crowd{server.port(), Encoding::packed};
    crowd.resize(clients - 1);

    std::vector<double> ours_s;
    std::vector<double> theirs_s;
    std::vector<double> ratios;
    for (int count = 0; count < rounds; ++count) {
        ours_s.push_back(server.run(round).cpu_s_per_tick);
        crowd.logs_through(server.revision());
        theirs_s.push_back(peer.run(round));
        ratios.push_back(theirs_s.back() / ours_s.back());
    }
    check_replica(replica, server.expected());
    peer.check_replica();
    report.add(fmt::format("tick_{}_x", clients), median(ratios), target,
               fmt::format("{:.3f} ms a tick, Colyseus {:.2f}", median(ours_s) * 1e3, median(theirs_s) * 1e3));
}

void measure_join(Report& report) {
    constexpr std::size_t nodes = 100'000;
    ColyseusServer peer{nodes, 0};
    peer.join();
    const DioramaServer server{nodes};

    std::vector<double> ours_s;
    std::vector<double> theirs_s;
    std::vector<double> ratios;
    for (int count = 0; count < rounds; ++count) {
        std::optional<Client> client;
        ours_s.push_back(wall_seconds([&] { client = Client::connect(server.client_options()).value(); }));
        check(client->read([](const Tree& tree) { return tree.size(); }) == nodes, "a client joins with every node");
        check_replica(*client, server.expected());
        client.reset();
        theirs_s.push_back(peer.join());
        ratios.push_back(theirs_s.back() / ours_s.back());
    }
    report.add("join_x", median(ratios), at_least(10),
               fmt::format("{:.1f} ms, Colyseus {:.0f}", median(ours_s) * 1e3, median(theirs_s) * 1e3));
}

void measure_ingest(Report& report) {
    constexpr std::size_t batch_count = 2000;
    testing::Daemon daemon{{"--no-render"}};
    ClientOptions options{.server = daemon.url(), .scene = "stream", .create = SceneSettings{}, .subscribe = false};
    auto writer = Client::connect(options).value();
    Workload workload;
    create_nodes(writer, workload);

    std::vector<double> rates;
    for (int count = 0; count < rounds; ++count) {
        std::vector<Batch> batches(batch_count);
        for (Batch& batch : batches) batch = workload.advance();
        const double seconds = wall_seconds([&] {
            for (Batch& batch : batches) writer.submit(std::move(batch)).value();
            writer.flush().value();
        });
        rates.push_back(batch_count * Workload::moved_per_tick / seconds);
    }

    // What counts is what survives a crash.
    writer.close();
    daemon.kill();
    daemon.start();
    options.subscribe = true;
    auto reader = Client::connect(options).value();
    check_replica(reader, workload);
    report.add("ingest_per_s", median(rates), at_least(2'000'000), "in batches of 1,000, until all are durable");
}

}  // namespace diorama::bench
