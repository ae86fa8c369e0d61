#include <sys/resource.h>

#include <catch2/catch.hpp>
#include <diorama/client.hpp>

#include "tests/integration/store/scenes.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

constexpr auto furnished = R"([
  {"op": "create", "name": "arm", "position": [1, 2, 3], "z_order": 2},
  {"op": "create", "name": "hand", "parent": "arm", "metadata": {"grip": [1, 2]}},
  {"op": "attach", "node": "hand", "entity": {"type": "sprite", "color": [1, 0, 0, 1]}},
  {"op": "run_action", "node": "arm", "action": {"type": "move_to", "duration": 8, "value": [9, 2, 3]}},
  {"op": "add_clip", "name": "wave", "tracks": [{"node": "hand", "keys": [{"time": 0}, {"time": 8, "position": [0, 8, 0]}]}]},
  {"op": "play", "clip": "wave"},
  {"op": "add_timer", "name": "drip", "interval": 3, "commands": [{"op": "create", "name": "drop"}]},
  {"op": "set_clock", "time_scale": 2}
])";

constexpr auto spinning = R"([{"op": "create", "name": "fan"}, {"op": "run_action", "node": "fan", "action":
    {"type": "repeat_forever", "action": {"type": "move_by", "duration": 1, "value": [1, 0, 0]}}}])";

constexpr auto one_node = R"([{"op": "create"}])";

void end_and_start(Daemon& daemon, bool crash) {
    if (crash) daemon.kill();
    daemon.restart();
}

std::uint64_t revision_of(const Daemon& daemon, const std::string& scene) {
    return body_of(daemon.get("/v1/scenes/" + scene + "/nodes"))["revision"];
}

/// No file of the daemon's can be written beyond this. With 0 it can write nothing, as on a full disk.
void limit_files(const Daemon& daemon, rlim_t bytes) {
    rlimit limit{};
    REQUIRE(::prlimit(daemon.process().pid(), RLIMIT_FSIZE, nullptr, &limit) == 0);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    REQUIRE(::prlimit(daemon.process().pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
}

}  // namespace

TEST_CASE("nodes entities actions clips timers and the clock go on after a restart as if there had been none") {
    const bool crash = GENERATE(false, true);
    const bool checkpoints = GENERATE(false, true);
    CAPTURE(crash, checkpoints);
    Daemon daemon{{"--retention-bytes", checkpoints ? "0" : "1GiB"}};
    const Daemon steady;
    for (const auto* each : {&std::as_const(daemon), &steady}) {
        each->create_scene("lab", R"({"clock": "manual", "tick_rate": 30})");
        each->apply("lab", furnished);
        step(*each, "lab", 1);
    }
    if (checkpoints) REQUIRE(wait_until([&] { return daemon.metric("diorama_checkpoints_total") > 0; }));
    const auto revision = revision_of(daemon, "lab");
    end_and_start(daemon, crash);

    CHECK(daemon.get("/v1/scenes").body == steady.get("/v1/scenes").body);
    CHECK(nodes_of(daemon, "lab") == nodes_of(steady, "lab"));
    CHECK((crash ? revision_of(daemon, "lab") > revision : revision_of(daemon, "lab") == revision));
    step(daemon, "lab", 1);
    const auto nodes = nodes_of(daemon, "lab");
    CHECK(named(nodes, "arm")["position"] == Json{5, 2, 3});
    CHECK(named(nodes, "hand")["position"] == Json{0, 4, 0});
    CHECK(named(nodes, "drop")["id"] > named(nodes, "hand")["id"]);
    CHECK(Client::connect({.server = daemon.url(), .scene = "lab"})->clock().time == 4);
}

TEST_CASE("a retry after a restart gets its first answer and no id is granted twice") {
    const bool crash = GENERATE(false, true);
    Daemon daemon{{"--retention-bytes", GENERATE("0", "1GiB")}};
    daemon.create_scene("lab");
    const protocol::Submit refused{1, {op::Destroy{"later"}}};
    const protocol::Submit accepted{2, {op::Create{.properties = {.name = "later"}}}};

    RawPeer before{daemon.address()};
    const auto welcome = before.hello({.scene = "lab"});
    before.send(protocol::ReserveIds{1, 100});
    const auto granted = before.expect<protocol::IdsReserved>().ids;
    before.send(refused);
    before.send(accepted);
    const auto error = before.expect<protocol::Refused>().error;
    const auto receipt = before.expect<protocol::Applied>().receipt;
    while (before.expect<protocol::Durable>().sequence < 2) {
    }
    end_and_start(daemon, crash);

    RawPeer after{daemon.address()};
    const auto again = after.hello({.scene = "lab", .identity = welcome.identity});
    CHECK(again.identity == welcome.identity);
    CHECK(again.epoch != welcome.epoch);
    after.send(refused);
    after.send(accepted);
    CHECK(after.expect<protocol::Refused>().error == error);
    CHECK(after.expect<protocol::Applied>().receipt == receipt);
    CHECK(nodes_of(daemon, "lab").size() == 1);
    after.send(protocol::Submit{3, {op::Create{.id = NodeId{granted.first}}}});
    CHECK(after.expect<protocol::Applied>().receipt.created == std::vector{NodeId{granted.first}});

    RawPeer newcomer{daemon.address()};
    CHECK(newcomer.hello({.scene = "lab"}).ids.first >= welcome.ids.end);
    newcomer.send(protocol::ReserveIds{1, 100});
    CHECK(newcomer.expect<protocol::IdsReserved>().ids.first >= granted.end);
}

TEST_CASE("a deleted scene and an in-memory one are gone after a restart") {
    Daemon daemon;
    daemon.create_scene("scratch", R"({"in_memory": true})");
    daemon.apply("scratch", furnished);
    CHECK(daemon.metric("diorama_journal_records_total") == 0);
    CHECK(daemon.get("/v1/scenes/scratch/history").error_code() == "conflict");
    daemon.create_scene("lab");
    daemon.apply("lab", furnished);
    body_of(daemon.request("DELETE", "/v1/scenes/lab"));
    end_and_start(daemon, true);

    CHECK(body_of(daemon.get("/v1/scenes"))["scenes"].empty());
    daemon.create_scene("lab");
    CHECK(nodes_of(daemon, "lab").empty());
}

TEST_CASE("transient batches reach replicas and are stored merged") {
    constexpr int updates = 500;
    Daemon daemon;
    daemon.create_scene("lab");
    daemon.apply("lab", R"([{"op": "create", "name": "probe"}])");
    auto writer = Client::connect({.server = daemon.url(), .scene = "lab", .subscribe = false}).value();
    auto viewer = Client::connect({.server = daemon.url(), .scene = "lab"}).value();
    for (int x = 1; x <= updates; ++x) {
        REQUIRE(writer.apply({op::Set{"probe", {.position = Vec3{x, 0, 0}}}}, Commit::transient));
    }
    CHECK_FALSE(writer.apply({op::Create{}}, Commit::transient));
    CHECK(raw(viewer.sync().value()) == 1 + updates);
    CHECK(viewer.read([](const Tree& tree) { return tree.find("probe")->pose().position.x; }) == updates);
    CHECK(daemon.metric("diorama_journal_records_total") < updates / 5.0);

    daemon.restart();
    CHECK(named(nodes_of(daemon, "lab"), "probe")["position"][0] == updates);
}

TEST_CASE("motion is stored by itself in records of many ticks") {
    Daemon daemon;
    daemon.create_scene("lab", R"({"tick_rate": 200})");
    daemon.apply("lab", spinning);
    const auto records = daemon.metric("diorama_journal_records_total");
    REQUIRE(wait_until([&] { return daemon.metric("diorama_journal_records_total") >= records + 2; }));
    CHECK(revision_of(daemon, "lab") > 20);
    end_and_start(daemon, true);

    const auto entries = body_of(daemon.get("/v1/scenes/lab/history"))["entries"];
    CHECK(entries[0]["kind"] == "motion");
    const auto stored = body_of(daemon.get("/v1/scenes/lab/revisions/" + entries[0]["revision"].dump() + "/nodes"));
    const double x = stored["nodes"][0]["position"][0];
    CHECK(x > 0);
    CHECK(wait_until([&] { return nodes_of(daemon, "lab")[0]["position"][0] > x; }));
}

TEST_CASE("an idle scene unloads and loads again on demand but a moving one stays") {
    const Daemon daemon{{"--idle-unload", "0.02"}};
    daemon.create_scene("lab");
    daemon.apply("lab", furnished);
    const auto before = daemon.get("/v1/scenes/lab/nodes").body;
    const auto loaded = [&](double count) {
        return wait_until([&] { return daemon.metric("diorama_scenes_loaded") == count; });
    };
    REQUIRE(loaded(0));
    CHECK(daemon.get("/v1/scenes/lab/nodes").body == before);

    daemon.create_scene("moving", "{}");
    daemon.apply("moving", spinning);
    daemon.apply("lab", one_node);
    CHECK(loaded(1));
    CHECK(daemon.metric(R"(diorama_scene_nodes{scene="moving"})") == 1);
    CHECK(nodes_of(daemon, "lab").size() == 3);
}

TEST_CASE("on a full disk writes are refused with the cause and reads go on until space returns") {
    Daemon daemon;
    daemon.create_scene("unloaded");
    daemon.apply("unloaded", one_node);
    daemon.restart();
    daemon.create_scene("lab");
    daemon.apply("lab", one_node);
    auto client = Client::connect({.server = daemon.url(), .scene = "lab"}).value();
    limit_files(daemon, 0);

    std::atomic<bool> durable = false;
    REQUIRE(client.submit({op::Create{}}, {.on_durable = [&](const auto& receipt) { durable = !!receipt; }}));
    REQUIRE(wait_until([&] { return daemon.metric("diorama_store_failures_total") >= 2; }));
    for (const auto& answer : {daemon.post("/v1/scenes/lab/commands", one_node), daemon.put("/v1/scenes/new", "{}"),
                               daemon.request("DELETE", "/v1/scenes/unloaded")}) {
        CHECK(answer.status == 503);
        CHECK_THAT(answer.body, Contains("File too large"));
    }
    CHECK(client.apply({op::Create{}}, Commit::applied).error().code == Errc::unavailable);
    CHECK(nodes_of(daemon, "lab").size() == 2);
    CHECK(nodes_of(daemon, "unloaded").size() == 1);
    CHECK(body_of(daemon.get("/v1/scenes/lab/history"))["entries"].size() == 1);
    CHECK(Client::connect({.server = daemon.url(), .scene = "lab"}));
    CHECK_FALSE(durable);

    limit_files(daemon, RLIM_INFINITY);
    CHECK(wait_until([&] { return durable.load(); }));
    daemon.apply("lab", one_node);
    client.close();
    end_and_start(daemon, true);
    CHECK(nodes_of(daemon, "lab").size() == 3);
    CHECK(body_of(daemon.get("/v1/scenes"))["scenes"].size() == 2);
}

TEST_CASE("a disk that fills in the middle of a write loses nothing that was acknowledged") {
    Daemon daemon;
    daemon.create_scene("lab");
    limit_files(daemon, 200'001);
    std::size_t acknowledged = 0;
    while (daemon.post("/v1/scenes/lab/commands", one_node).status == 200) ++acknowledged;
    CHECK(acknowledged > 0);
    end_and_start(daemon, true);
    const auto stored = nodes_of(daemon, "lab").size();
    CHECK((stored == acknowledged || stored == acknowledged + 1));
    CHECK(dioramad({"verify", "--data", daemon.data_dir()}).status == 0);
}

TEST_CASE("a daemon that is stopped with changes it cannot store says so in its exit status") {
    Daemon daemon;
    daemon.create_scene("lab");
    daemon.apply("lab", one_node);
    limit_files(daemon, 0);
    CHECK(daemon.post("/v1/scenes/lab/commands", one_node).status == 503);
    CHECK(daemon.stop() == 1);
    daemon.start();
    CHECK(nodes_of(daemon, "lab").size() == 1);
}

}  // namespace diorama::testing
