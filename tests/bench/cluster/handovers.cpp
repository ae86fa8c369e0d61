// How long a writer is held up when its scene's owner goes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "protocol/support.hpp"
#include "tests/bench/cluster/figures.hpp"

namespace diorama::bench {
namespace {

constexpr std::size_t handover_nodes = 100'000;

/// Writes one durable batch after another, from before `event` until after it. Returns the longest that one took.
double longest_write_s(Client& writer, std::size_t& written, const std::function<void()>& event) {
    std::atomic<std::size_t> count = 0;
    double longest = 0;
    std::jthread writing{[&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++count) {
            longest = std::max(longest, wall_seconds([&] { writer.apply({op::Create{}}).value(); }));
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
    const auto fleet = start_fleet(2);
    const std::string servers = (*fleet)[0].url() + ',' + (*fleet)[1].url();
    auto writer = connect_writer(servers, "large");
    create_tree(writer, handover_nodes);
    std::size_t written = 0;

    const auto measure = [&](const std::string& key, Target target, const std::function<void(testing::Daemon&)>& end) {
        std::vector<double> pauses;
        for (int round = 0; round < rounds; ++round) {
            testing::Daemon& owner = fleet->owner_of("large");
            pauses.push_back(longest_write_s(writer, written, [&] { end(owner); }));
            owner.start();
        }
        report.add(key, std::ranges::max(pauses), target, fmt::format("the worst of {:.2f} s", fmt::join(pauses, ", ")));
    };
    if (report.wants({"failover_s"})) measure("failover_s", at_most(5), [](testing::Daemon& owner) { owner.kill(); });
    if (report.wants({"drain_s"})) measure("drain_s", at_most(1), [](testing::Daemon& owner) { owner.stop(); });

    const auto reader = Client::connect({.server = servers, .scene = "large"}).value();
    check(reader.read([](const Tree& tree) { return tree.nodes().size(); }) == handover_nodes + written,
          "each batch was applied once");
}

}  // namespace diorama::bench
