// An owner that dies, freezes, or loses its way to the database.
#include <future>
#include <set>

#include "tests/integration/cluster/site.hpp"
#include "tests/support/client/proxy.hpp"

namespace diorama::testing {
namespace {

Daemon& await_successor(Fleet& fleet, const Daemon& former) {
    Daemon* owner = nullptr;
    REQUIRE(wait_until([&] {
        owner = fleet.find_owner("lab");
        return owner != nullptr && owner != &former;
    }));
    return *owner;
}

TEST_CASE("when an owner is killed another takes over and no durable batch is lost or repeated") {
    Site site{default_lease};
    Writers writers{"lab"};
    add_writers(writers, site.fleet, &site.owner);

    site.owner.kill();
    writers.await_progress();
    Daemon& successor = await_successor(site.fleet, site.owner);
    CHECK(successor.metric("diorama_scenes_taken_total") >= 1);
    CHECK_FALSE(members_of(successor).contains(site.owner.url()));

    site.owner.start();
    writers.add(site.owner.url());
    writers.await_progress();
    CHECK(writers.finish(site.owner) == "");
}

TEST_CASE("a dead owner's running scene goes on with no client to ask for it") {
    Fleet fleet{2, endless_lease};
    fleet[0].create_scene("lab", "{}");
    const auto spin = R"([{"op": "ensure", "path": "/top"}, {"op": "run_action", "node": "top", "action":
        {"type": "move_by", "duration": 1000, "value": [1000, 0, 0]}}])";
    fleet[0].apply("lab", spin);

    Daemon& owner = fleet.owner_of("lab");
    owner.kill();
    fleet.end_lease(owner);
    const Daemon& successor = await_successor(fleet, owner);
    const auto revision = [&] {
        const std::string metrics = successor.get("/metrics").body;
        const auto at = metrics.find(R"(diorama_scene_revision{scene="lab"})");
        return at == std::string::npos ? "" : metrics.substr(at, metrics.find('\n', at) - at);
    };
    std::set<std::string> seen;
    CHECK(wait_until([&] {
        seen.insert(revision());
        return seen.size() > 5;
    }));
}

TEST_CASE("an owner that is frozen past its lease serves nothing of its scene when it is continued") {
    Site site{default_lease};
    Writers writers{"lab"};
    add_writers(writers, site.fleet, &site.owner);
    std::promise<Result<Receipt>> outcome;
    Client loyal = join(site.owner.url(), {.reconnect = false});
    const Json first_id = members_of(site.owner).at(site.owner.url()).at("id");

    site.owner.process().signal(SIGSTOP);
    const Daemon& successor = await_successor(site.fleet, site.owner);
    loyal.submit({named("zombie")}, {.on_applied = [&](const auto& receipt) { outcome.set_value(receipt); }}).value();
    writers.await_progress();
    REQUIRE(post_node(successor, "newer").status == 200);
    Socket reader{site.owner.address()};
    reader.write(http_request_text("GET", lab + "/nodes/newer"));
    site.owner.process().signal(SIGCONT);

    CHECK_FALSE(outcome.get_future().get());
    // It refuses or it asks the successor. Its own copy would say 404.
    const int status = read_http_answer(reader).status;
    CHECK((status == 503 || status == 200));

    REQUIRE(wait_until([&] { return is_ready(site.owner); }));
    CHECK(site.owner.metric("diorama_scenes_lost_total") >= 1);
    CHECK(members_of(site.owner).at(site.owner.url()).at("id") != first_id);
    writers.add(site.owner.url());
    writers.await_progress();
    CHECK(writers.finish(site.owner) == "");
    CHECK(site.owner.get(lab + "/nodes/zombie").status == 404);
}

TEST_CASE("a client comes back to the daemon that passed it on to an owner which froze") {
    Fleet fleet{1, endless_lease};
    Daemon& owner = found_lab(fleet);
    const Daemon& door = fleet.add({"--role", GENERATE("owner", "relay")});
    fleet.add();
    // The next address could be the owner's, which would cost a wait. This one has no such scene, and ends the client.
    const Daemon stranger{{"--no-render"}};
    Client client = join(door.url() + ',' + stranger.url());
    client.apply({named("before")}).value();

    owner.process().signal(SIGSTOP);
    fleet.end_lease(owner);
    CHECK(client.apply({named("after")}));
    CHECK(door.get(lab + "/nodes/after").status == 200);
    owner.kill();
}

TEST_CASE("the database fences an owner that believes in a lease which has ended") {
    Site site{endless_lease};
    Writers writers{"lab"};
    add_writers(writers, site.fleet, &site.owner);

    // As if the database's clock had leapt forward. The owner's next renewal is a long way off.
    site.fleet.end_lease(site.owner);
    const Daemon& successor = await_successor(site.fleet, site.owner);
    REQUIRE(wait_until([&] { return site.owner.metric("diorama_scenes_lost_total") == 1; }));
    writers.await_progress();
    CHECK(writers.finish(successor) == "");
}

TEST_CASE("an owner that is cut off from the database stops serving and later joins again") {
    std::optional<Proxy> way;
    Fleet fleet{0, default_lease};
    way.emplace(fleet.database().port());
    fleet.add({"--store", Postgres::url_of({way->port()})});
    Daemon& owner = found_lab(fleet);
    fleet.add();
    fleet.add();
    Writers writers{"lab"};
    add_writers(writers, fleet);

    // When only the answers are lost, the owner's last commit is made, and it never learns of that.
    const auto set_cut = GENERATE(&Proxy::set_down, &Proxy::stall);
    std::invoke(set_cut, *way, true);
    const Daemon& successor = await_successor(fleet, owner);
    // With no wait: it must have stopped before another could begin.
    for (const auto& refusal : {owner.get("/readyz"), owner.get(lab + "/nodes"), post_node(owner, "refused")}) {
        CHECK(refusal.status == 503);
        CHECK_THAT(message_of(refusal), Catch::Contains("its lease ran out") && Catch::Contains("the database"));
    }
    CHECK(owner.get("/healthz").status == 200);
    CHECK(join(urls_from(fleet, owner)).apply({named("meanwhile")}));

    std::invoke(set_cut, *way, false);
    writers.await_progress();
    CHECK(writers.finish(owner) == "");
    CHECK(successor.get(lab + "/nodes/refused").status == 404);
}

}  // namespace
}  // namespace diorama::testing
