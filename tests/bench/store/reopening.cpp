// From starting the real daemon after a SIGKILL, to its first answer about a scene of a million nodes.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "tests/bench/store/figures.hpp"
#include "tests/support/daemon.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::bench {
namespace {

constexpr std::size_t node_count = 1'000'000;
constexpr std::size_t batch_nodes = 100'000;
constexpr std::size_t fan_out = 10;
/// Enough for the journal to grow from nothing to the next checkpoint, so that the worst moment is among them.
constexpr int rounds = 10;
constexpr int batches_per_round = 3;

class Builder {
public:
    explicit Builder(const testing::Daemon& daemon) : peer_{daemon.address()} { peer_.hello({.scene = "city"}); }

    Receipt apply(Command command) {
        peer_.send(protocol::Submit{sequence_ + 1, {std::move(command)}, sequence_});
        ++sequence_;
        auto receipt = peer_.expect<protocol::Applied>().receipt;
        while (peer_.expect<protocol::Durable>().sequence < sequence_) {
        }
        return receipt;
    }

private:
    testing::RawPeer peer_;
    std::uint64_t sequence_ = 0;
};

/// Random, so that compression gains no more than it would on a real scene.
std::vector<Vec3> random_positions(std::mt19937& random, std::size_t count) {
    std::uniform_real_distribution<float> place{-100, 100};
    std::vector<Vec3> positions(count);
    for (auto& position : positions) position = {place(random), place(random), place(random)};
    return positions;
}

/// Named nodes, each with a position and an orientation of its own.
std::vector<NodeId> build_tree(const testing::Daemon& daemon, std::mt19937& random) {
    Builder builder{daemon};
    std::vector<NodeId> nodes{root_id};
    while (nodes.size() <= node_count) {
        const auto count = std::min({batch_nodes, nodes.size() * (fan_out - 1), node_count + 1 - nodes.size()});
        op::CreateMany create{.positions = random_positions(random, count)};
        for (const auto& axis : random_positions(random, count)) {
            const auto index = nodes.size() + create.names.size();
            create.parents.push_back(nodes[index / fan_out]);
            create.names.push_back(fmt::format("node {}", index));
            create.orientations.emplace_back(50.0F, axis);
        }
        std::ranges::copy(builder.apply(std::move(create)).created, std::back_inserter(nodes));
    }
    nodes.erase(nodes.begin());
    return nodes;
}

void move_some(const testing::Daemon& daemon, const std::vector<NodeId>& nodes, std::mt19937& random) {
    Builder builder{daemon};
    for (int batch = 0; batch < batches_per_round; ++batch) {
        op::SetMany move{.positions = random_positions(random, batch_nodes)};
        std::ranges::sample(nodes, std::back_inserter(move.nodes), batch_nodes, random);
        builder.apply(std::move(move));
    }
}

}  // namespace

void measure_reopening(Report& report) {
    std::mt19937 random{1};
    testing::Daemon daemon;
    daemon.create_scene("city");
    const auto nodes = build_tree(daemon, random);
    const auto read_last = [&] {
        const auto body = daemon.get(fmt::format("/v1/scenes/city/nodes/{}", raw(nodes.back()))).body;
        return body.substr(std::min(body.find(R"("id")"), body.size()));
    };

    std::vector<double> times_s;
    for (int round = 0; round < rounds; ++round) {
        move_some(daemon, nodes, random);
        const auto before = read_last();
        // A daemon that never lived for a second would never finish a checkpoint.
        std::this_thread::sleep_for(std::chrono::seconds{2});
        daemon.kill();
        std::string after;
        times_s.push_back(wall_seconds([&] {
            daemon.start();
            after = read_last();
        }));
        check(!after.empty() && after == before, "a node reads as it did before the crash");
    }
    check(testing::wait_until([&] { return daemon.metric(R"(diorama_scene_nodes{scene="city"})") == node_count; }),
          "every node is back");
    report.add("reopen_s", std::ranges::max(times_s), at_most(2),
               fmt::format("1,000,000 nodes, the worst of {} crashes; median {:.2f} s", rounds, median(times_s)));
}

}  // namespace diorama::bench
