#include "tests/integration/relay/chain.hpp"
#include "tests/support/client/proxy.hpp"
#include "tests/support/cluster/writers.hpp"

namespace diorama::testing {

TEST_CASE("when a relay dies its clients go on at another and no batch is lost or applied twice") {
    Chain chain;
    const Daemon& spare = chain.fleet.add({"--role", "relay"});
    const std::string both = chain.relay.url() + ',' + spare.url();
    auto viewer = join(chain.relay, {.server = both, .read_only = true});
    Writers writers{"lab"};
    writers.add(both);
    writers.add(both);
    writers.add(chain.owner.url());
    writers.add_http(chain.owner);
    writers.await_progress();
    REQUIRE(spare.metric("diorama_followed_scenes") == 0);

    // This batch is surely applied, and its answer surely lost.
    Proxy proxy{chain.relay.port()};
    auto unanswered = join(chain.relay, {.server = proxy.url() + ',' + spare.url()});
    proxy.stall(true);
    unanswered.submit({named("once")}).value();
    REQUIRE(wait_until([&] { return has_node(viewer, "once"); }));
    chain.relay.kill();
    proxy.set_down(true);
    proxy.stall(false);
    unanswered.flush().value();
    writers.await_progress();

    CHECK(writers.finish(chain.owner) == "");
    CHECK(writers.errors() == Lines{});
    auto near = join(chain.owner);
    CHECK(tree_of(viewer) == tree_of(near));
    CHECK(std::ranges::count(names_in(near), "once") == 1);
    CHECK(chain.owner.metric("diorama_batches_repeated_total") >= 1);
    CHECK(spare.metric("diorama_followed_scenes") == 1);
    // As they stop, the others would wait for the dead one until its long lease ended.
    chain.fleet.end_lease(chain.relay);
}

TEST_CASE("a viewer at a relay stays connected while the scene changes owners under writers") {
    Fleet fleet{1, {"--no-render", "--lease", long_lease}};
    const Daemon& relay = fleet.add({"--role", "relay"});
    fleet[0].create_scene("lab");
    auto viewer = join(relay, {.reconnect = false, .read_only = true});
    Writers writers{"lab"};
    writers.add(relay.url());
    writers.add(relay.url());
    writers.add_http(relay);

    for (const int signal : {SIGKILL, SIGTERM, SIGSTOP}) {
        CAPTURE(signal);
        fleet.add();
        writers.await_progress();
        Daemon& owner = fleet.owner_of("lab");
        if (signal == SIGSTOP) {
            owner.process().signal(SIGSTOP);
        } else {
            owner.stop(signal);
        }
        if (signal != SIGTERM) fleet.end_lease(owner);
        writers.await_progress();
        if (signal == SIGSTOP) owner.kill();
    }

    const Daemon& last = fleet.owner_of("lab");
    CHECK(writers.finish(last) == "");
    auto near = join(last);
    CHECK(tree_of(viewer) == tree_of(near));
    CHECK(relay.metric("diorama_followed_scenes") == 1);
}

TEST_CASE("a relay refuses writes with the cause while the database is down and then recovers by itself") {
    Chain chain{{"--role", "relay", "--lease", short_lease}, {"--lease", short_lease}};
    const auto create = [&](const std::string& name) {
        return chain.relay.post(lab_path + "/commands", R"([{"op": "ensure", "path": "/)" + name + R"("}])");
    };
    auto viewer = join(chain.relay, {.read_only = true});
    chain.fleet.database().stop();
    REQUIRE(wait_until([&] { return chain.relay.get("/readyz").status == 503; }));
    const HttpAnswer refusal = create("meanwhile");
    CHECK(refusal.status == 503);
    CHECK_THAT(refusal.body, Catch::Contains("its lease ran out"));

    chain.fleet.database().start();
    REQUIRE(wait_until([&] { return create("afterwards").status == 200; }));
    REQUIRE(wait_until([&] { return has_node(viewer, "afterwards"); }));
    CHECK(names_in(viewer) == Lines{"afterwards"});
}

}  // namespace diorama::testing
