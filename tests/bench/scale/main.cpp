// The scale group: the life of a scene of ten million nodes in the real daemon, beside that of a million.

#include <fmt/core.h>

#include <diorama/client.hpp>

#include "tests/bench/harness/harness.hpp"
#include "tests/support/daemon.hpp"

namespace diorama::bench {
namespace {

constexpr std::uint64_t batch_nodes = 100'000;

/// For each node.
struct Costs {
    double create_ns = 0;
    double bytes = 0;
    double update_ns = 0;
    double join_ns = 0;
    double reopen_ns = 0;
};

std::uint64_t parent_of(std::uint64_t node) { return (node - 1) / 8; }

/// Whole numbers, so that world positions are exact, and scattered, so that they do not compress to nothing.
Vec3 position_of(std::uint64_t node, std::uint64_t round) {
    const std::uint64_t bits = (node + (round << 32U)) * 0x9E3779B97F4A7C15;
    return {bits >> 48U, (bits >> 32U) & 0xFFFFU, (bits >> 16U) & 0xFFFFU};
}

Vec3 world_position_of(std::uint64_t node, std::uint64_t round) {
    Vec3 sum{0};
    for (; node != 0; node = parent_of(node)) sum += position_of(node, round);
    return sum;
}

void create_nodes(Client& writer, std::uint64_t count) {
    for (std::uint64_t first = 1; first <= count; first += batch_nodes) {
        op::CreateMany create;
        for (std::uint64_t node = first; node < first + batch_nodes; ++node) {
            create.parents.push_back(NodeId{parent_of(node)});
            create.names.push_back(fmt::format("node_{}", node));
            create.positions.push_back(position_of(node, 0));
        }
        writer.apply({std::move(create)}).value();
    }
}

void move_nodes(Client& writer, std::uint64_t count) {
    for (std::uint64_t first = 1; first <= count; first += batch_nodes) {
        op::SetMany set;
        for (std::uint64_t node = first; node < first + batch_nodes; ++node) {
            set.nodes.push_back(NodeId{node});
            set.positions.push_back(position_of(node, 1));
        }
        writer.apply({std::move(set)}).value();
    }
}

void check_replica(const Tree& tree, std::uint64_t count) {
    check(tree.size() == count, "the replica has every node");
    for (std::uint64_t node = 1; node <= count; ++node) {
        check(tree.find(NodeId{node})->world_position() == world_position_of(node, 1), "every node is in its place");
    }
}

Costs live_through(std::uint64_t count) {
    const auto each_ns = [&](const std::function<void()>& work) {
        return wall_seconds(work) * 1e9 / static_cast<double>(count);
    };
    testing::Daemon daemon;
    ClientOptions options{.server = daemon.url(), .scene = "scale", .create = SceneSettings{}, .subscribe = false};
    const auto read_last = [&] {
        const auto body = daemon.get(fmt::format("/v1/scenes/scale/nodes/{}", count)).body;
        return body.substr(std::min(body.find(R"("id")"), body.size()));
    };
    Costs costs;
    {
        auto writer = Client::connect(options).value();
        costs.create_ns = each_ns([&] { create_nodes(writer, count); });
        read_last();
        costs.bytes = static_cast<double>(daemon.memory_bytes()) / static_cast<double>(count);
        costs.update_ns = each_ns([&] { move_nodes(writer, count); });
    }
    {
        options.subscribe = true;
        std::optional<Client> reader;
        costs.join_ns = each_ns([&] { reader = Client::connect(options).value(); });
        reader->read([&](const Tree& tree) { check_replica(tree, count); });
    }
    const std::string before = read_last();
    daemon.kill();
    costs.reopen_ns = each_ns([&] {
        daemon.start();
        check(!before.empty() && read_last() == before, "the last node reads as it did before the crash");
    });
    return costs;
}

}  // namespace
}  // namespace diorama::bench

int main(int argc, char** argv) try {
    using namespace diorama::bench;
    Report report{argc, argv};
    const Costs small = live_through(1'000'000);
    const Costs large = live_through(10'000'000);
    const auto add = [&](const char* key, double Costs::* cost, const char* unit) {
        report.add(key, large.*cost / small.*cost, {},
                   fmt::format("{:.0f} {} a node of 10,000,000, {:.0f} of 1,000,000", large.*cost, unit, small.*cost));
    };
    add("create_growth", &Costs::create_ns, "ns");
    add("update_growth", &Costs::update_ns, "ns");
    add("join_growth", &Costs::join_ns, "ns");
    add("reopen_growth", &Costs::reopen_ns, "ns");
    add("bytes_growth", &Costs::bytes, "bytes");
    report.print();
} catch (const std::exception& failure) {
    diorama::bench::check(false, failure.what());
}
