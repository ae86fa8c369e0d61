// What a commit takes, and what an idle and a busy scene cost their owner and the database.
#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "protocol/support.hpp"
#include "tests/bench/cluster/figures.hpp"

namespace diorama::bench {
namespace {

constexpr std::size_t small_scene_nodes = 1000;
constexpr std::chrono::seconds scenes_span{4};

Batch move_one(IdRange nodes, std::size_t count) {
    return {op::Translate{NodeId{nodes.first + count % nodes.size()}, Vec3{1, 0, 0}}};
}

void measure_idle(Report& report, testing::Fleet& fleet) {
    constexpr std::size_t scenes = 500;
    const testing::Daemon& owner = fleet[0];
    const auto rest = [&] {
        return cpu_ms_per_s({meter_of(owner), meter_of(fleet.database())},
                            [] { std::this_thread::sleep_for(scenes_span); });
    };
    const auto empty = rest();
    const auto empty_bytes = static_cast<double>(owner.memory_bytes());
    for (std::size_t scene = 0; scene < scenes; ++scene) {
        auto writer = connect_writer(owner.url(), fmt::format("idle{}", scene));
        create_tree(writer, small_scene_nodes);
    }
    const auto full = rest();
    check(owner.metric(R"(diorama_scene_nodes{scene="idle0"})") == small_scene_nodes, "the scenes are still loaded");
    report.add("idle_scene_ms", (full[0] - empty[0]) / scenes, {},
               fmt::format("the owner's CPU in a second: {:.2f} ms for {} scenes, {:.2f} for none", full[0], scenes,
                           empty[0]));
    report.add("idle_database_ms", (full[1] - empty[1]) / scenes, {},
               fmt::format("the same in PostgreSQL: {:.2f} ms, and {:.2f}", full[1], empty[1]));
    report.add("idle_scene_kib", (static_cast<double>(owner.memory_bytes()) - empty_bytes) / 1024 / scenes, {},
               "resident");
}

void measure_busy(Report& report, testing::Fleet& fleet) {
    constexpr std::size_t scenes = 100;
    constexpr std::size_t batches_per_s = 10;
    constexpr std::size_t batches = scenes * batches_per_s * scenes_span.count();
    const testing::Daemon& owner = fleet[0];
    std::atomic<std::size_t> durable = 0;
    std::vector<std::pair<Client, IdRange>> editors;
    while (editors.size() < scenes) {
        auto editor =
            Client::connect(
                {.server = owner.url(), .scene = fmt::format("busy{}", editors.size()), .create = SceneSettings{}})
                .value();
        const IdRange nodes = create_tree(editor, small_scene_nodes);
        editors.emplace_back(std::move(editor), nodes);
    }
    const auto used = cpu_ms_per_s({meter_of(owner), meter_of(fleet.database())}, [&] {
        const Instant start = Instant::clock::now();
        for (std::size_t count = 0; count < batches; ++count) {
            std::this_thread::sleep_until(start + std::chrono::microseconds{scenes_span} * count / batches);
            auto& [editor, nodes] = editors[count % scenes];
            editor
                .submit(move_one(nodes, count),
                        {.on_durable = [&](const auto& receipt) { durable += receipt ? 1 : 0; }})
                .value();
        }
        check(testing::wait_until([&] { return durable == batches; }), "every batch is durable");
    });
    report.add("busy_scene_ms", used[0] / scenes, {}, "the owner's CPU in a second, at 10 batches a second");
    report.add("busy_database_ms", used[1] / scenes, {}, "the same in PostgreSQL");
}

}  // namespace

void measure_commits(Report& report) {
    constexpr std::size_t commits = 300;
    const auto fleet = start_fleet(1);
    const auto measure = [&](const std::string& key, const testing::Daemon& daemon) {
        auto writer = connect_writer(daemon.url(), "commits");
        const IdRange nodes = create_tree(writer, small_scene_nodes);
        std::vector<double> times(commits);
        for (std::size_t count = 0; count < commits; ++count) {
            times[count] = 1e3 * wall_seconds([&] { writer.apply(move_one(nodes, count)).value(); });
        }
        report.add(key, median(times), {}, fmt::format("p99 {:.2f} ms", percentile(times, 0.99)));
    };
    measure("commit_ms", (*fleet)[0]);
    measure("relayed_commit_ms", fleet->add({"--role", "relay"}));
}

void measure_scenes(Report& report) {
    measure_idle(report, *start_fleet(1));
    measure_busy(report, *start_fleet(1));
}

}  // namespace diorama::bench
