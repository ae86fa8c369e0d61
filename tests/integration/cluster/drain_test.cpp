// Handing scenes over, and where scenes go.
#include <future>

#include "tests/integration/cluster/site.hpp"

namespace diorama::testing {
namespace {

TEST_CASE("a drained daemon hands its scene over with no error to any writer and still passes work on") {
    Site site{endless_lease};
    Writers writers{"lab"};
    add_writers(writers, site.fleet);

    // Twice, so that a scene which was handed over is handed on.
    for (int round = 0; round < 2; ++round) {
        const Daemon& drained = site.fleet.owner_of("lab");
        const Finished draining = drained.cli({"cluster", "drain"});
        CHECK(draining.out == "drained " + drained.url() + '\n');
        CHECK(site.fleet.find_owner("lab") != &drained);
        CHECK(message_of(drained.get("/readyz")) == "this daemon is draining");
        writers.await_progress();
    }
    const Daemon& last = site.fleet.owner_of("lab");
    const HttpAnswer refusal = last.post("/v1/cluster/drain", "");
    CHECK(refusal.status == 409);
    CHECK_THAT(message_of(refusal), Catch::Contains("no other member can take scenes"));
    CHECK(is_ready(last));

    site.owner.create_scene("later");
    CHECK(site.fleet.find_owner("later") == &last);
    CHECK(writers.finish(site.owner) == "");
    CHECK(writers.errors() == Lines{});
}

TEST_CASE("of the last two daemons only one drains when both are asked at once") {
    Fleet fleet{2, endless_lease};
    found_lab(fleet);
    // This leaves each ample time to look at the other before the other's change shows.
    fleet.database().sql(R"(
        CREATE FUNCTION diorama.dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          PERFORM pg_sleep(0.5);
          RETURN NEW;
        END $$;
        CREATE TRIGGER dawdles BEFORE UPDATE ON diorama.members
          FOR EACH ROW WHEN (NEW.draining AND NOT OLD.draining) EXECUTE FUNCTION diorama.dawdle())");

    const auto drains = [](const Daemon& daemon) { return daemon.post("/v1/cluster/drain", "").status == 200; };
    auto first = std::async(std::launch::async, [&] { return drains(fleet[0]); });
    const bool second_drained = drains(fleet[1]);
    REQUIRE(first.get() != second_drained);
    const Daemon& left = fleet[second_drained ? 0 : 1];
    CHECK(is_ready(left));
    CHECK(post_node(left, "arm").status == 200);
    CHECK(fleet.find_owner("lab") == &left);
}

TEST_CASE("every daemon restarts in turn and no client of the library sees an error") {
    Site site{endless_lease};
    Writers writers{"lab"};
    for (const Daemon& daemon : site.fleet) writers.add(urls_from(site.fleet, daemon));

    for (Daemon& daemon : site.fleet) {
        REQUIRE(daemon.stop() == 0);
        writers.await_progress();
        daemon.start();
    }
    CHECK(writers.finish(site.owner) == "");
    CHECK(writers.errors() == Lines{});
    CHECK(members_of(site.owner).size() == 3);
}

TEST_CASE("scenes spread evenly and those of a daemon that stops are loaded by the others") {
    Fleet fleet{3, endless_lease};
    for (int scene = 0; scene < 12; ++scene) {
        REQUIRE(members_of(fleet[0]).size() == 3);  // Asking also brings its picture up to date.
        fleet[0].create_scene("scene" + std::to_string(scene));
        fleet[0].apply("scene" + std::to_string(scene), R"([{"op": "create", "name": "arm"}])");
    }
    for (const auto& [url, member] : members_of(fleet[0])) CHECK(member.at("scenes").size() == 4);

    REQUIRE(fleet[2].stop() == 0);
    CHECK(wait_until(
        [&] { return fleet[0].metric("diorama_scenes_loaded") + fleet[1].metric("diorama_scenes_loaded") == 12; }));
}

TEST_CASE("a daemon with a busy scene is given fewer new ones") {
    Fleet fleet{2, {"--no-render", "--lease", "6"}};
    const Daemon& busy = found_lab(fleet);
    std::vector<Client> crowd;
    while (crowd.size() < 20) crowd.push_back(join(busy.url()));
    REQUIRE(wait_until([&] { return members_of(busy).at(busy.url()).at("load") == 3; }));

    for (const char* scene : {"first", "second", "third"}) {
        members_of(busy);
        busy.create_scene(scene);
        CHECK(&fleet.owner_of(scene) != &busy);
    }
}

TEST_CASE("an idle scene is released and any daemon brings it back") {
    Fleet fleet{3, {"--no-render", "--lease", "600", "--idle-unload", "0.05"}};
    fleet[0].create_scene("lab");
    for (const Daemon& daemon : fleet) {
        REQUIRE(post_node(daemon, "visit").status == 200);
        REQUIRE(wait_until([&] { return fleet.find_owner("lab") == nullptr; }));
    }
    CHECK(fleet[0].get(lab).json().at("nodes") == 3);
}

TEST_CASE("a scene in memory is served by any daemon and ends with its owner") {
    Fleet fleet{2, endless_lease};
    fleet[0].create_scene("lab", R"({"in_memory": true})");
    Daemon& owner = fleet.owner_of("lab");
    const Daemon& other = *all_but(fleet, owner).front();
    CHECK(post_node(other, "arm").status == 200);

    REQUIRE(owner.stop() == 0);
    CHECK(other.get(lab).status == 404);
    other.create_scene("lab");
    CHECK(other.get(lab).json().at("nodes") == 0);
}

}  // namespace
}  // namespace diorama::testing
