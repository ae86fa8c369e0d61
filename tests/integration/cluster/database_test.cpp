// A database that goes away and comes back.
#include "tests/integration/cluster/site.hpp"

namespace diorama::testing {
namespace {

TEST_CASE("while the database restarts within a lease writes are refused with the cause and reads go on") {
    Site site{endless_lease};
    Writers writers{"lab"};
    add_writers(writers, site.fleet);

    // With the database down, a daemon can pass on only what its picture has, which asking brings up to date.
    for (const Daemon& daemon : site.fleet) REQUIRE(members_of(daemon).size() == 3);

    site.fleet.database().stop();
    for (const Daemon& daemon : site.fleet) {
        const HttpAnswer refusal = post_node(daemon, "early");
        CHECK(refusal.status == 503);
        CHECK_THAT(message_of(refusal), Catch::Contains("the database is unavailable"));
        CHECK_THAT(refusal.body, !Catch::Contains(std::string{Postgres::password}));
        CHECK(daemon.get(lab + "/nodes").status == 200);
    }
    CHECK(post_node(site.owner, "refused").status == 503);

    site.fleet.database().start();
    writers.await_progress();
    CHECK(writers.finish(site.owner) == "");
    CHECK(site.owner.get(lab + "/nodes/refused").status == 404);
    CHECK(site.fleet.find_owner("lab") == &site.owner);
    CHECK(site.owner.metric("diorama_scenes_lost_total") == 0);
}

TEST_CASE("after a crash of the database that outlasts every lease the cluster recovers by itself") {
    Site site{default_lease};
    for (int scene = 0; scene < 8; ++scene) site.owner.create_scene("other" + std::to_string(scene));
    Writers writers{"lab"};
    add_writers(writers, site.fleet);

    site.fleet.database().kill();
    for (const Daemon& daemon : site.fleet) {
        REQUIRE(wait_until([&] { return !is_ready(daemon); }));
        const HttpAnswer refusal = post_node(daemon, "refused");
        CHECK(refusal.status == 503);
        CHECK_THAT(message_of(refusal), Catch::Contains("the database is unavailable"));
        const auto client = Client::connect({.server = daemon.url(), .scene = "lab"});
        REQUIRE_FALSE(client);
        CHECK_THAT(client.error().message, Catch::Contains("the database is unavailable"));
    }

    // One daemon is the first to come back, and sees nobody else.
    const auto laggards = all_but(site.fleet, site.owner);
    for (const Daemon* daemon : laggards) daemon->process().signal(SIGSTOP);
    using Clock = std::chrono::steady_clock;
    auto last_unready = Clock::now();
    site.fleet.database().start();
    CHECK(wait_until([&] {
        if (const auto asked = Clock::now(); !is_ready(site.owner)) last_unready = asked;
        return members_of(site.owner).size() == 1;
    }));
    for (const Daemon* daemon : laggards) daemon->process().signal(SIGCONT);
    REQUIRE(wait_until([&] { return members_of(site.owner).size() == 3; }));
    const bool came_in_time = Clock::now() - last_unready < std::chrono::seconds{1};

    writers.await_progress();
    CHECK(writers.finish(site.owner) == "");
    CHECK(site.owner.get(lab + "/nodes/refused").status == 404);

    // It has left some scenes for the others, unless a busy machine kept them away for longer than it waits.
    REQUIRE(wait_until([&] { return site.owner.get("/v1/cluster").json()["orphans"] == Json::array(); }));
    for (const auto& [url, member] : members_of(site.owner)) {
        CHECK((member.at("scenes").size() < 9 || !came_in_time));
    }
    for (const Daemon& daemon : site.fleet) CHECK_THAT(daemon.log(), !Catch::Contains(std::string{Postgres::password}));
}

TEST_CASE("the promotion of a synchronous standby loses no durable batch") {
    std::unique_ptr<Postgres> standby;
    Fleet fleet{0, default_lease};
    standby = fleet.database().add_standby();
    const std::string both = Postgres::url_of({fleet.database().port(), standby->port()});
    for (int daemon = 0; daemon < 3; ++daemon) fleet.add({"--store", both});
    found_lab(fleet);
    Writers writers{"lab"};
    add_writers(writers, fleet);

    fleet.database().kill();
    standby->promote();
    writers.await_progress();

    // From here on, only what the standby holds can be served.
    for (Daemon& daemon : fleet) {
        REQUIRE(wait_until([&] { return is_ready(daemon); }));
        daemon.restart();
    }
    writers.await_progress();
    CHECK(writers.finish(fleet[0]) == "");
}

}  // namespace
}  // namespace diorama::testing
