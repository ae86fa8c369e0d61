#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "server/history/operations.hpp"
#include "tests/support/wait.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server {
namespace {

using Catch::Contains;
using store::Series;
using testing::wait_until;

constexpr auto furnished = R"([
  {"op": "set", "node": "/", "metadata": {"title": "lab"}},
  {"op": "create", "name": "arm", "position": [1, 2, 3], "z_order": 2},
  {"op": "create", "name": "hand", "parent": "arm", "metadata": {"grip": [1, 2]}},
  {"op": "create", "name": "lamp", "compose": "components", "visible": false},
  {"op": "attach", "node": "hand", "entity": {"type": "mesh", "shape": "box"}},
  {"op": "translate", "node": "lamp", "by": [0, 5, 0]},
  {"op": "run_action", "node": "arm", "action": {"type": "move_by", "duration": 4, "value": [8, 0, 0]}},
  {"op": "add_clip", "name": "wave", "tracks": [{"node": "hand", "keys": [{"time": 0}, {"time": 4, "position": [0, 4, 0]}]}]},
  {"op": "play", "clip": "wave"},
  {"op": "add_timer", "name": "reset", "delay": 2, "commands": [{"op": "reset_to_initial", "node": "lamp"}]}
])";

constexpr auto one_node = R"([{"op": "create"}])";

std::string many_nodes(std::size_t count) {
    std::string names = R"("n")";
    for (std::size_t index = 1; index < count; ++index) names += fmt::format(R"(,"n{}")", index);
    return fmt::format(R"([{{"op": "create_many", "names": [{}]}}])", names);
}

std::size_t node_count(OpenScene& scene) { return scene.authority.scene().state().node_count; }

bool touches(std::span<const store::Write> writes, const std::string& name, Series series) {
    return std::ranges::any_of(writes, [&](const auto& write) {
        const auto* part = std::get_if<store::Part>(&write);
        return part && part->key.scene == Rig::scene(name).uid && part->key.series == series;
    });
}

}  // namespace

TEST_CASE("a scene that is reopened goes on exactly as if it had stayed open") {
    const bool from_checkpoint = GENERATE(false, true);
    Rig rig;
    std::string later;
    {
        const auto scene = rig.create("lab");
        scene->apply(furnished);
        scene->authority.tick(1);
        if (from_checkpoint) rig.checkpoint(*scene);
        scene->apply(R"([{"op": "reparent", "node": "lamp", "parent": "hand"}])");
        scene->authority.tick(1.5);
        later = scene->nodes();
    }
    rig.restart();
    if (from_checkpoint) rig.tamper("DELETE FROM parts WHERE series = 0 AND position <= 2");
    const auto scene = rig.open("lab");
    CHECK(scene->authority.clock().time == 1);
    CHECK(scene->authority.scene().state().metadata[protocol::root_slot]->find("title") == R"("lab")");
    scene->authority.tick(1.5);
    CHECK(scene->nodes() == later);
}

TEST_CASE("a checkpoint of many chunks holds a deep chain whose parents were made last") {
    Rig rig;
    auto scene = rig.create("lab");
    constexpr std::uint64_t count = 40'000;
    const auto made = scene->authority.apply({op::CreateMany{.positions = std::vector(count, Vec3{1, 0, 0})}})->created;
    Batch chain;
    for (std::size_t index = 1; index < count; ++index) chain.emplace_back(op::Reparent{made[index - 1], made[index]});
    scene->authority.apply(chain).value();
    rig.checkpoint(*scene);
    scene.reset();

    CHECK(rig.entries("lab", Series::checkpoints).back().parts > 3);
    scene = rig.open("lab");
    const auto state = scene->authority.scene().pin();
    CHECK(state.node_count == count);
    CHECK(state.worlds[scene->authority.scene().resolve(made.front()).value()].rows[0][3] == count);
}

TEST_CASE("records that were handed over are written though their scene and the journal close at once") {
    Rig rig;
    auto scene = rig.create("lab");
    for (int round = 0; round < 50; ++round) scene->submit(one_node);
    scene.reset();
    SECTION("the scene is reopened") {}
    SECTION("the journal is") { rig.restart(); }
    CHECK(node_count(*rig.open("lab")) == 50);
    CHECK(rig.metrics.journal_lag_bytes.value() == 0);
}

TEST_CASE("all that comes in during one commit goes into the next whatever its scene") {
    Rig rig;
    const auto lab = rig.create("lab");
    const auto yard = rig.create("yard");
    std::atomic<int> commits = 0;
    rig.store->plan([&](auto writes) {
        commits += writes.empty() ? 0 : 1;
        return Fault::none;
    });
    rig.store->stall(true);
    lab->submit(one_node);
    REQUIRE(wait_until([&] { return rig.store->stalled_commits() == 1; }));
    for (int round = 0; round < 20; ++round) {
        lab->submit(one_node);
        yard->submit(one_node);
    }
    CHECK(lab->status().durable_records < lab->authority.record_count());
    rig.store->stall(false);
    REQUIRE(lab->settle());
    REQUIRE(yard->settle());
    CHECK(commits == 2);
    rig.store->plan({});
}

TEST_CASE("a backlog of several commits is stored whole and in order though one of them fails") {
    const int failing = GENERATE(0, 2, 3);
    Rig rig;
    auto scene = rig.create("lab");
    std::atomic<int> commits = 0;
    rig.store->plan([&](auto writes) {
        return touches(writes, "lab", Series::journal) && ++commits == failing ? Fault::before : Fault::none;
    });
    rig.store->stall(true);
    scene->submit(one_node);
    REQUIRE(wait_until([&] { return rig.store->stalled_commits() == 1; }));
    // Each record holds the text before and after, so these are over 16 MiB.
    const std::string text(60'000, 'x');
    for (int round = 0; round < 200; ++round) {
        scene->submit(fmt::format(R"([{{"op": "set", "node": "/", "metadata": {{"text": "{}{}"}}}}])", text, round));
    }
    rig.store->stall(false);
    scene->outlast_failures();
    rig.store->plan({});
    CHECK(commits >= 4);

    const auto records = scene->authority.record_count();
    scene.reset();
    CHECK(rig.entries("lab", Series::journal).back().key.position >= records);
    scene = rig.open("lab");
    CHECK(scene->authority.scene().state().metadata[protocol::root_slot]->find("text") ==
          fmt::format(R"("{}199")", text));
}

TEST_CASE("a slow store holds back the scene that floods it and no other") {
    Rig rig{{.lag_bytes = 2 * limits::mebibyte}};
    const auto flood = rig.create("flood");
    const auto quiet = rig.create("quiet");
    rig.store->stall(true);
    const auto batch = many_nodes(1000);
    for (int round = 0; round < 100 && !flood->told_to_wait(); ++round) flood->submit(batch);
    quiet->submit(one_node);
    CHECK(flood->told_to_wait());
    CHECK_FALSE(quiet->told_to_wait());
    CHECK(rig.metrics.journal_lag_bytes.value() < static_cast<std::int64_t>(3 * limits::mebibyte));

    rig.store->stall(false);
    REQUIRE(flood->settle());
    CHECK_FALSE(flood->status().lagging);
}

TEST_CASE("a scene that cannot be written says why and recovers by itself while the others go on") {
    const auto fault = GENERATE(Fault::before, Fault::after);
    Rig rig;
    auto sick = rig.create("sick");
    const auto well = rig.create("well");
    rig.store->plan([&](auto writes) { return touches(writes, "sick", Series::journal) ? fault : Fault::none; });

    // Both go into one commit.
    rig.store->stall(true);
    well->submit(one_node);
    REQUIRE(wait_until([&] { return rig.store->stalled_commits() == 1; }));
    const auto durable = sick->status().durable_records;
    sick->submit(one_node);
    well->submit(one_node);
    rig.store->stall(false);

    CHECK(well->settle());
    CHECK(sick->settle().error().message == FaultyStore::cause);
    sick->submit(one_node);
    well->apply(one_node);
    CHECK(sick->status().durable_records == durable);

    rig.store->plan({});
    sick->outlast_failures();
    CHECK_FALSE(sick->status().failure);
    sick.reset();
    CHECK(node_count(*rig.open("sick")) == 2);
}

TEST_CASE("a scene cannot be reopened without the records that are still failing") {
    Rig rig;
    auto scene = rig.create("lab");
    CHECK(rig.open_error("lab").code == Errc::conflict);
    rig.store->plan([](auto writes) { return writes.empty() ? Fault::none : Fault::before; });
    scene->submit(one_node);
    scene.reset();
    CHECK(rig.open_error("lab").message == FaultyStore::cause);
}

TEST_CASE("a checkpoint that cannot be finished holds up no acknowledgement and is never loaded") {
    Rig rig;
    auto scene = rig.create("lab");
    scene->apply(many_nodes(20'000));
    const auto chunks = std::make_shared<std::atomic<int>>();
    rig.store->plan([chunks](auto writes) {
        return touches(writes, "lab", Series::checkpoints) && ++*chunks > 1 ? Fault::before : Fault::none;
    });
    scene->checkpoint();
    REQUIRE(wait_until([&] { return *chunks > 2; }));
    scene->apply(one_node);
    scene.reset();
    rig.restart();
    CHECK(rig.entries("lab", Series::checkpoints).empty());

    const store::EntryKey unfinished{Rig::scene("lab").uid, Series::checkpoints, 2};
    CHECK(rig.store->peek()->part(unfinished, 0));
    scene = rig.open("lab");
    CHECK(node_count(*scene) == 20'001);
    rig.checkpoint(*scene);
    CHECK_FALSE(rig.store->peek()->part(unfinished, 0));
}

TEST_CASE("a checkpoint is wanted once the journal outweighs the last one and also after reopening") {
    Rig rig{{.checkpoint_floor_bytes = 64 * limits::kibibyte}};
    auto scene = rig.create("lab");
    scene->apply(many_nodes(5000));
    REQUIRE(wait_until([&] { return rig.metrics.checkpoints.value() == 1; }));
    for (int round = 0; round < 100; ++round) scene->submit(one_node);
    scene.reset();
    scene = rig.open("lab");
    scene->apply(one_node);
    CHECK(rig.entries("lab", Series::checkpoints).size() == 1);

    scene->apply(many_nodes(5000));
    CHECK(wait_until([&] { return rig.entries("lab", Series::checkpoints).size() == 2; }));
}

TEST_CASE("a deleted scene frees its name at once and its space soon") {
    Rig rig;
    const auto scene = rig.create("lab");
    scene->apply(furnished);
    rig.checkpoint(*scene);
    rig.journal->remove(Rig::scene("lab").uid).value();
    scene->submit(one_node);
    CHECK(scene->settle().error().code == Errc::not_found);
    CHECK(rig.journal->list()->empty());
    CHECK(rig.open_error("lab").code == Errc::not_found);

    rig.journal->create({{"lab"}, store::SceneUid{1}}, nullptr).value();
    CHECK(wait_until([&] { return rig.store->peek()->scenes()->size() == 1; }));
    CHECK(rig.entries("lab", Series::journal).empty());
    CHECK(rig.entries("lab", Series::checkpoints).empty());
}

TEST_CASE("a deletion that reported failure is taken back before anything else is acknowledged") {
    Rig rig;
    auto scene = rig.create("lab");
    rig.store->plan([first = true](auto writes) mutable {
        return !writes.empty() && std::exchange(first, false) ? Fault::after : Fault::none;
    });
    REQUIRE_FALSE(rig.journal->remove(Rig::scene("lab").uid));
    scene->apply(one_node);
    scene.reset();
    rig.restart();
    CHECK(node_count(*rig.open("lab")) == 1);
}

TEST_CASE("damage is reported with its scene and revision and the other scenes still open") {
    Rig rig;
    rig.create("well")->apply(furnished);
    {
        const auto scene = rig.create("sick");
        scene->apply(furnished);
        rig.checkpoint(*scene);
        for (int round = 0; round < 3; ++round) scene->apply(one_node);
    }
    // Record N + 1 has revision N.
    const auto [sql, report] = GENERATE(table<std::string, std::string>({
        {"UPDATE parts SET blob = zeroblob(9) || blob WHERE scene = @ AND position = 4", "at revision 3: record 4"},
        {"UPDATE parts SET blob = x'' WHERE scene = @ AND position = 5", "at revision 4: record 5"},
        {"DELETE FROM parts WHERE scene = @ AND position = 3", "at revision 2: record 3"},
        {"UPDATE parts SET blob = (SELECT blob FROM parts WHERE scene = @ AND position = 3) "
         "WHERE scene = @ AND position = 4",
         "at revision 3: record 4"},
        {"UPDATE entries SET time_us = 1 WHERE scene = @ AND position = 4", "at revision 3: record 4"},
        {"DELETE FROM entries WHERE scene = @ AND position = 4", "at revision 2: record 4, which comes next"},
        {"DELETE FROM entries WHERE scene = @ AND position = 5", "at revision 3: the journal ends"},
        {"UPDATE scenes SET head = 4 WHERE uid = @", "at revision 4: the journal ends"},
        {"DELETE FROM parts WHERE scene = @ AND series = 1 AND part = 1", "at revision 1: checkpoint 2"},
        {"UPDATE entries SET parts = 1 WHERE scene = @ AND series = 1", "at revision 1: checkpoint 2"},
        {"UPDATE scenes SET live = 0 WHERE uid = @", "in its settings"},
    }));
    CAPTURE(sql);
    std::string aimed;
    const auto uid = std::to_string(static_cast<std::int64_t>(Rig::scene("sick").uid));
    for (const char letter : sql) aimed += letter == '@' ? uid : std::string{letter};
    rig.tamper(aimed);
    rig.restart();

    const auto error = rig.open_error("sick");
    CHECK(error.code == Errc::damaged);
    CHECK_THAT(error.message, Contains(R"(scene "sick" is damaged )" + report));
    CHECK(rig.journal->list()->size() == 2);
    CHECK(node_count(*rig.open("well")) == 3);

    const auto findings = verify(*rig.store).value();
    CHECK_THAT(findings.scenes.at(0).outcome.error().message, Contains(report));
    CHECK(findings.scenes.at(1).outcome);
    CHECK(rig.journal->remove(Rig::scene("sick").uid));
}

}  // namespace diorama::server
