#include "tests/integration/relay/chain.hpp"
#include "tests/support/client/proxy.hpp"

namespace diorama::testing {

TEST_CASE("replicas through a relay equal those at the owner in every encoding and view under random edits") {
    const Chain chain;
    auto near = join(chain.owner);
    auto far = join(chain.relay, {.optimistic = true});
    near.apply({named("left"), named("right")}).value();
    std::vector<std::pair<Client, Client>> pairs;
    for (const Encoding encoding : {Encoding::plain, Encoding::packed, Encoding::quantised}) {
        for (const ViewRoots& view : {ViewRoots{}, ViewRoots{"left"}}) {
            const ClientOptions options{.view = view, .encoding = encoding, .read_only = true};
            pairs.emplace_back(join(chain.owner, options), join(chain.relay, options));
        }
    }

    const auto compare = [&] {
        REQUIRE(tree_of(far) == tree_of(near));
        for (auto& [direct, relayed] : pairs) REQUIRE(tree_of(relayed) == tree_of(direct));
        REQUIRE(chain.relay.get(lab_path + "/nodes").body == chain.owner.get(lab_path + "/nodes").body);
    };

    // While the writers take turns, the seed alone decides the tree.
    std::mt19937 random{1};
    for (int turn = 0; turn < 20; ++turn) {
        for (Client* writer : {&near, &far}) {
            writer->sync().value();
            std::ignore = writer->apply(random_batch(*writer, random), Commit::applied);
        }
    }
    compare();
    CHECK(names_in(near).size() > 5);

    // When they race, any of their random batches may be refused or destroyed again.
    for (int round = 0; round < 5; ++round) {
        for (int batch = 0; batch < 20; ++batch) {
            for (Client* writer : {&near, &far}) writer->submit(random_batch(*writer, random)).value();
        }
        near.flush().value();
        const std::string last = "round" + std::to_string(round);
        far.apply({named(last)}).value();
        compare();
        CHECK(has_node(pairs.front().second, last));
    }
    CHECK(chain.relay.metric("diorama_deltas_sent_total") > 30);
}

TEST_CASE("the owner has one subscriber and one connection however many viewers a relay has") {
    const Chain chain{{"--role", "relay", "--idle-unload", "0.2"}};
    std::vector<Client> viewers;
    while (viewers.size() < 20) viewers.push_back(join(chain.relay, {.read_only = true}));
    Process watch{program_path("diorama"), {"watch", "lab", "--json", "--server", chain.relay.url()}};
    REQUIRE(wait_until([&] { return watch.err().find("Ctrl-C") != std::string::npos; }));
    CHECK(chain.relay.metric("diorama_snapshots_sent_total") == 21);

    const double deltas = chain.owner.metric("diorama_deltas_sent_total");
    chain.owner.apply("lab", R"([{"op": "create", "name": "news"}])");
    for (const Client& viewer : viewers) REQUIRE(wait_until([&] { return has_node(viewer, "news"); }));
    REQUIRE(wait_until([&] { return watch.out().find("news") != std::string::npos; }));
    CHECK(chain.owner.metric("diorama_deltas_sent_total") == deltas + 1);
    CHECK(chain.owner.metric(R"(diorama_scene_subscribers{scene="lab"})") == 1);
    CHECK(chain.owner.get(lab_path).json()["clients"] == 1);
    CHECK(chain.relay.metric("diorama_followed_scenes") == 1);

    watch.signal(SIGINT);
    viewers.clear();
    CHECK(wait_until([&] { return chain.relay.metric("diorama_followed_scenes") == 0; }));
    CHECK(wait_until([&] { return chain.owner.get(lab_path).json()["clients"] == 0; }));
    CHECK(has_node(join(chain.relay), "news"));
}

TEST_CASE("a read-only client is refused every change at an owner and at a relay") {
    const Chain chain;
    for (const Daemon* daemon : {&chain.owner, &chain.relay}) {
        auto viewer = join(*daemon, {.read_only = true});
        CHECK(viewer.whoami().role == Role::viewer);
        CHECK(viewer.apply({named("no")}).error().code == Errc::forbidden);
        CHECK(viewer.step().error().code == Errc::forbidden);
        CHECK(viewer.lock(root_id).error().code == Errc::forbidden);
        CHECK(viewer.delete_scene("lab").error().code == Errc::forbidden);
        CHECK(viewer.sync().value() == join(chain.owner).sync().value());
        CHECK(names_in(viewer).empty());
    }
}

TEST_CASE("a writer at a relay can do all that one at the owner can") {
    const Chain chain;
    auto near = join(chain.owner, {.user = "near"});
    auto far = join(chain.relay, {.user = "far"});

    const NodeId id = far.mint_node_id().value();
    far.apply({op::Create{.properties = {.name = "crate"}, .id = id}}).value();
    CHECK(has_node(far, "crate"));
    CHECK(far.apply({op::Destroy{"nothing"}}).error().code == Errc::not_found);
    CHECK(far.mint_ids(2'000'000).value().size() == 2'000'000);

    far.step(1.5).value();
    far.sync().value();
    CHECK(far.clock().time == 1.5);
    {
        const auto lease = far.lock("crate").value();
        CHECK(near.apply({op::Destroy{id}}).error().obstacle->user == "far");
    }
    far.set_presence(Presence{}).value();
    REQUIRE(wait_until([&] { return near.roster().value().participants.size() == 1; }));
    CHECK(near.roster().value().participants.front().connection == far.whoami().connection);

    const TempDir folder;
    REQUIRE(chain.relay.cli({"export", "lab", folder.file("lab.glb")}).err.empty());
    REQUIRE(chain.relay.cli({"import", "lab", folder.file("lab.glb")}).status == 0);
    far.sync().value();
    CHECK(std::ranges::count(names_in(far), "crate") == 2);

    CHECK(far.create_scene("other").value().name == "other");
    CHECK(far.list_scenes().value().size() == 2);
    far.delete_scene("lab").value();
    CHECK(wait_until([&] { return far.status().state == ConnectionState::closed; }));
    // The mirror hears of it on a connection of its own.
    REQUIRE(wait_until([&] { return chain.relay.metric("diorama_followed_scenes") == 0; }));
    CHECK(Client::connect({.server = chain.relay.url(), .scene = "lab"}).error().code == Errc::not_found);
    CHECK(names_in(join(chain.relay, {.create = SceneSettings{}})).empty());
}

TEST_CASE("an optimistic client at a relay never shows a batch twice or takes one back") {
    const Chain chain;
    auto writer = join(chain.relay, {.optimistic = true});
    writer.apply({named("cart")}).value();
    const auto distance = [](const Tree& tree) { return tree.find("cart")->pose().position.x; };
    std::atomic<int> faults = 0;
    float furthest = 0;
    writer.on_change([&](const Tree& tree, const NodeChange&) {
        faults += distance(tree) < std::exchange(furthest, distance(tree)) ? 1 : 0;
    });
    for (int count = 1; count <= 200; ++count) {
        writer.submit({op::Translate{"cart", Vec3{1, 0, 0}}}).value();
        REQUIRE(writer.read(distance) == static_cast<float>(count));
        if (count % 20 == 0) writer.sync().value();
    }
    writer.flush().value();
    CHECK(writer.read_confirmed(distance) == 200);
    CHECK(faults == 0);
    writer.close();
}

TEST_CASE("a client that creates its scene through a relay is served from the mirror") {
    const Chain chain;
    ClientOptions options{.server = chain.relay.url(), .scene = "new", .create = SceneSettings{.tick_rate = 20}};
    auto first = Client::connect(options).value();
    const auto second = Client::connect(options).value();
    first.apply({named("crate")}).value();
    CHECK(wait_until([&] { return has_node(second, "crate"); }));
    CHECK(second.settings().tick_rate == 20);
    CHECK(chain.relay.metric("diorama_snapshots_sent_total") == 2);
    CHECK(chain.owner.metric("diorama_snapshots_sent_total") == 1);

    options.scene = "no/name";
    CHECK(Client::connect(options).error().code == Errc::invalid_argument);
    options.scene = "unborn";
    options.read_only = true;
    CHECK(Client::connect(options).error().code == Errc::forbidden);
}

TEST_CASE("a viewer that comes back to a relay resumes with the changes and events that it missed") {
    const Chain chain;
    Proxy proxy{chain.relay.port()};
    Log log;
    auto writer = join(chain.owner);
    auto viewer = join(chain.relay, {.server = proxy.url(), .read_only = true});
    log.listen_to(viewer);
    writer.apply({named("before"), op::Emit{.name = "first"}}).value();
    viewer.sync().value();

    proxy.set_down(true);
    writer.apply({named("meanwhile"), op::Emit{.name = "second"}}).value();
    proxy.set_down(false);
    viewer.sync().value();
    CHECK(log.lines() == Lines{"created before", "event first", "created meanwhile", "event second"});
    CHECK(chain.relay.metric("diorama_resumes_total") == 1);
    CHECK(chain.relay.metric("diorama_snapshots_sent_total") == 1);
}

TEST_CASE("a viewer at a relay sees the roster and is seen in it") {
    const Chain chain;
    auto near = join(chain.owner, {.user = "near"});
    auto viewer = join(chain.relay, {.user = "far", .read_only = true});
    for (Client* client : {&near, &viewer}) client->set_presence(Presence{}).value();
    for (Client* client : {&near, &viewer}) {
        CHECK(wait_until([&] { return client->roster().value().participants.size() == 2; }));
    }
    viewer.close();
    CHECK(wait_until([&] { return near.roster().value().participants.size() == 1; }));
}

TEST_CASE("a relay answers each read of the tree as the owner does") {
    const Chain chain;
    join(chain.owner).apply({named("box"), op::Attach{"box", {.data = Mesh{}}}}).value();
    const auto compare = [&](std::string_view method, const std::string& route, std::string_view body = {}) {
        const HttpAnswer own = chain.relay.request(method, lab_path + route, body);
        CAPTURE(route, own.body);
        CHECK(own.status == 200);
        CHECK(own.body == chain.owner.request(method, lab_path + route, body).body);
    };
    for (const char* route : {"/nodes", "/nodes/box", "/draw-order", "/convert?point=1,2,3&from=box", "/stats"}) {
        compare("GET", route);
    }
    compare("POST", "/query", R"({"rays": [{"origin": [0, 0, 5], "direction": [0, 0, -1]}]})");
    CHECK(chain.relay.metric("diorama_forwarded_requests_total") == 0);
    compare("GET", "/history");
    CHECK(chain.relay.metric("diorama_forwarded_requests_total") == 1);
    CHECK(chain.relay.get("/v1/scenes/nothing/nodes").error_code() == "not_found");
    CHECK(chain.relay.metric("diorama_followed_scenes") == 1);
}

}  // namespace diorama::testing
