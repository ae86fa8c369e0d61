// Any daemon's address leads to the owner.
#include <fmt/format.h>

#include "tests/integration/cluster/site.hpp"

namespace diorama::testing {
namespace {

TEST_CASE("every transport reaches the owner through every daemon") {
    Site site{endless_lease};
    Client witness = join(site.owner.url());
    Lines expected;
    const auto next_name = [&] { return expected.emplace_back(fmt::format("node{:02}", expected.size())); };
    for (const Daemon& daemon : site.fleet) {
        for (const std::string& url :
             {daemon.url(), fmt::format("ws://127.0.0.1:{}", daemon.port()), "unix:" + daemon.address().unix_socket}) {
            Client client = join(url);
            client.apply({named(next_name())}).value();
            CHECK(names_in(client) == expected);
        }
        CHECK(post_node(daemon, next_name()).status == 200);
        CHECK(daemon.cli({"create", "lab", next_name()}).status == 0);
        CHECK(daemon.get(lab + "/nodes").body == site.owner.get(lab + "/nodes").body);
        CHECK(daemon.cli({"history", "lab"}).out == site.owner.cli({"history", "lab"}).out);
        CHECK((daemon.metric("diorama_forwarded_requests_total") == 0) == (&daemon == &site.owner));
        CHECK(wait_until([&] { return daemon.metric("diorama_forwarded_connections") == 0; }));
    }
    witness.sync().value();
    CHECK(names_in(witness) == expected);
}

TEST_CASE("an answer that is passed on is the owner's own") {
    Site site{endless_lease};
    const Daemon& other = *all_but(site.fleet, site.owner).front();
    // Many times what a daemon reads at once.
    Client writer = join(other.url());
    writer.apply(Batch(5000, named(std::string(200, 'n')))).value();
    Client reader = join(other.url(), {.compress = false});
    CHECK(names_in(reader).size() == 5000);

    Socket kept_open{other.address()};
    for (const auto& [method, target, body] : std::vector<std::array<std::string, 3>>{
             {"GET", lab + "/nodes", ""},
             {"GET", lab + "/export", ""},
             {"GET", lab + "/nodes/%2Fno%2Fsuch", ""},
             {"GET", lab + "/nodes?unknown=1", ""},
             {"POST", lab + "/commands", R"([{"op": "destroy", "node": "nobody"}])"},
             {"POST", lab + "/commands", "not JSON"},
             {"GET", "/v1/scenes/missing", ""},
             {"GET", "/v1/scenes/bad%00name", ""},
             {"HEAD", lab + "/nodes", ""}}) {
        INFO(method << ' ' << target);
        const HttpAnswer own = site.owner.request(method, target, body);
        const HttpAnswer passed_on = http(kept_open, method, target, body);
        CHECK(passed_on.status == own.status);
        CHECK(passed_on.headers == own.headers);
        CHECK((passed_on.body == own.body));
    }
    CHECK(Client::connect({.server = other.url(), .scene = "missing"}).error().code == Errc::not_found);
}

TEST_CASE("scenes are created and listed and forked and deleted through any daemon") {
    Site site{endless_lease};
    const auto others = all_but(site.fleet, site.owner);
    Client manager = Client::connect({.server = others[0]->url()}).value();
    Client member = join(others[1]->url());
    member.apply({named("arm")}).value();

    CHECK(manager.create_scene("lab").value().settings.clock == ClockKind::manual);
    manager.create_scene("second").value();
    CHECK(others[0]->post(lab + "/fork", R"({"name": "second"})").status == 409);
    CHECK(others[0]->post(lab + "/fork", R"({"name": "third"})").status == 200);
    for (const Daemon& daemon : site.fleet) {
        CHECK(daemon.get("/v1/scenes").json().at("scenes").size() == 3);
        CHECK(daemon.get("/v1/scenes/third/nodes/arm").status == 200);
    }

    manager.delete_scene("lab").value();
    REQUIRE(wait_until([&] { return member.status().state == ConnectionState::closed; }));
    CHECK(member.status().reason.value().code == Errc::not_found);
    CHECK(manager.delete_scene("lab").error().code == Errc::not_found);
    for (const Daemon& daemon : site.fleet) CHECK(daemon.get(lab).status == 404);
}

TEST_CASE("clients that create one scene at once through different daemons all end up in the same one") {
    Fleet fleet{3, endless_lease};
    for (int round = 0; round < 5; ++round) {
        const std::string scene = "race" + std::to_string(round);
        std::vector<std::jthread> racers;
        for (const Daemon& daemon : fleet) {
            racers.emplace_back([&] {
                auto client = Client::connect({.server = daemon.url(), .scene = scene, .create = SceneSettings{}});
                if (client) static_cast<void>(client->apply({named("racer")}));
            });
        }
        racers.clear();
        CHECK(fleet[0].get("/v1/scenes/" + scene).json().at("nodes") == 3);
    }
}

TEST_CASE("an asset that one daemon took is at once known to the others") {
    Site site{endless_lease};
    const auto others = all_but(site.fleet, site.owner);
    const std::string id =
        others[0]->post("/v1/assets/geometry", R"({"positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]]})").json().at("id");
    others[1]->apply("lab", fmt::format(R"([{{"op": "create", "name": "sail"}},
        {{"op": "attach", "node": "sail", "entity": {{"type": "mesh", "geometry": "{}"}}}}])",
                                        id));
    const HttpAnswer bytes = others[0]->get("/v1/assets/" + id);
    REQUIRE(others[0]->stop() == 0);
    REQUIRE(site.owner.stop() == 0);
    CHECK(others[1]->get("/v1/assets/" + id).body == bytes.body);
    CHECK(others[1]->get(lab + "/stats").json().at("triangles") == 1);
}

TEST_CASE("cluster status lists each member with its state and scenes") {
    Site site{endless_lease};
    const Daemon& drained = *all_but(site.fleet, site.owner).front();
    REQUIRE(drained.cli({"cluster", "drain"}).status == 0);
    const Daemon& relay = site.fleet.add({"--role", "relay"});

    const std::string table = relay.cli({"cluster", "status"}).out;
    const auto has_row = [&](const Daemon& daemon, std::string_view columns) {
        return Catch::Matches(fmt::format(R"([\s\S]*\d+ +{} +\S+ +{}\n[\s\S]*)", columns, daemon.url()));
    };
    CHECK_THAT(table, has_row(site.owner, "owner +ready +1 +1"));
    CHECK_THAT(table, has_row(drained, "owner +draining +0 +0"));
    CHECK_THAT(table, has_row(relay, "relay +ready +0 +0"));
    CHECK(Json::parse(relay.cli({"--json", "cluster", "status"}).out).at("members").size() == 4);

    const Daemon alone{{"--no-render"}};
    CHECK(is_ready(alone));
    CHECK_THAT(alone.cli({"cluster", "status"}).err, Catch::Contains("in no cluster"));
}

TEST_CASE("a daemon that cannot join says why") {
    const Postgres database;
    const auto [flags, cause] = GENERATE(table<Arguments, std::string>({
        {{"--lease", "0.1"}, "the lease must be from 500 ms to 600 s"},
        {{"--advertise", "somewhere"}, "--advertise takes http://HOST:PORT"},
    }));
    Arguments all{"--store", database.url(), "--listen", "127.0.0.1:0"};
    all.insert(all.end(), flags.begin(), flags.end());
    const Finished refused = run(program_path("dioramad"), all);
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, Catch::Contains(cause));
}

}  // namespace
}  // namespace diorama::testing
