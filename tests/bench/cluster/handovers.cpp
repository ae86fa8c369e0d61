// How long a client is held up when its scene's owner goes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "protocol/support.hpp"
#include "tests/bench/cluster/figures.hpp"

namespace diorama::bench {
namespace {

constexpr std::size_t handover_nodes = 100'000;

/// Writes one durable batch after another, from before `event` until after it. Returns the longest that one took
/// to show in the writer's replica.
double longest_write_s(Client& writer, std::size_t& written, const std::function<void()>& event) {
    std::atomic<std::size_t> count = 0;
    double longest = 0;
    std::jthread writing{[&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++count) {
            longest = std::max(longest, wall_seconds([&] {
                                   writer.apply({op::Create{}}).value();
                                   writer.sync().value();
                               }));
        }
    }};
    const auto await_writes = [&] {
        check(testing::wait_until([&, enough = count + 20] { return count >= enough; }), "the writer goes on");
    };
    await_writes();
    event();
    await_writes();
    writing = {};
    written += count;
    return longest;
}

}  // namespace

void measure_handovers(Report& report) {
    constexpr int rounds = 3;
    const auto fleet = start_fleet(3);
    auto writer = Client::connect({.server = fleet->urls(), .scene = "large", .create = SceneSettings{}}).value();
    create_tree(writer, handover_nodes);
    std::size_t written = 0;

    const auto measure = [&](const std::string& key, int signal, Target target) {
        if (!report.wants({key})) return;
        std::vector<double> pauses;
        for (int round = 0; round < rounds; ++round) {
            testing::Daemon& owner = fleet->owner_of("large");
            pauses.push_back(longest_write_s(writer, written, [&] {
                if (signal == SIGSTOP) return owner.process().signal(signal);
                owner.stop(signal);
            }));
            if (signal == SIGSTOP) owner.kill();
            check(&fleet->owner_of("large") != &owner, "the scene has another owner");
            owner.start();
        }
        report.add(key, std::ranges::max(pauses), target,
                   fmt::format("the worst of {:.2f} s", fmt::join(pauses, ", ")));
    };
    measure("failover_s", SIGKILL, at_most(5));
    measure("freeze_s", SIGSTOP, at_most(5));
    measure("drain_s", SIGTERM, at_most(1));

    const auto reader = Client::connect({.server = fleet->urls(), .scene = "large"}).value();
    check(reader.read([](const Tree& tree) { return tree.size(); }) == handover_nodes + written,
          "each batch was applied once");
    const auto json_of = [](const Tree& tree) { return tree.to_json(); };
    check(writer.read(json_of) == reader.read(json_of), "the writer's replica is right");
}

}  // namespace diorama::bench
