#include <set>

#include "tests/integration/relay/chain.hpp"

namespace diorama::testing {
namespace {

/// Submits batches that each create one node, without waiting, and counts those that are durable.
struct Creations {
    void submit(Client& writer, int count) {
        for (const int end = submitted + count; submitted < end; ++submitted) {
            const auto note = [this](const Result<Receipt>& receipt) { durable += receipt ? 1 : 0; };
            writer.submit({named(std::to_string(submitted))}, {.on_durable = note}).value();
        }
    }

    void check_each_is_there_once(Client& client) const {
        client.sync().value();
        const Lines names = names_in(client);
        CHECK(durable == submitted);
        CHECK(std::ssize(names) == submitted);
        CHECK(std::ssize(std::set(names.begin(), names.end())) == submitted);
    }

    int submitted = 0;
    std::atomic<int> durable = 0;
};

}  // namespace

TEST_CASE("replicas through a relay equal those at the owner in every encoding and view under random edits") {
    Chain chain;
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

    std::mt19937 random{1};
    for (int round = 0; round < 5; ++round) {
        for (int batch = 0; batch < 20; ++batch) {
            for (Client* writer : {&near, &far}) writer->submit(random_batch(*writer, random)).value();
        }
        near.flush().value();
        far.flush().value();
        REQUIRE(tree_of(far) == tree_of(near));
        for (auto& [direct, relayed] : pairs) REQUIRE(tree_of(relayed) == tree_of(direct));
        REQUIRE(chain.relay.get(lab_path + "/nodes").body == chain.owner.get(lab_path + "/nodes").body);
    }
    CHECK(names_in(near).size() > 5);
    CHECK(chain.relay.metric("diorama_deltas_sent_total") > 30);
}

TEST_CASE("the owner has one subscriber and one connection however many viewers a relay has") {
    Chain chain{{"--role", "relay", "--idle-unload", "0.2"}};
    std::vector<Client> viewers;
    while (viewers.size() < 20) viewers.push_back(join(chain.relay, {.read_only = true}));
    Process watch{program_path("diorama"), {"watch", "lab", "--json", "--server", chain.relay.url()}};
    REQUIRE(wait_until([&] { return chain.relay.metric("diorama_snapshots_sent_total") == 21; }));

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
    Chain chain;
    auto viewer = join(GENERATE(true, false) ? chain.relay : chain.owner, {.read_only = true});
    CHECK(viewer.whoami().role == Role::viewer);
    CHECK(viewer.apply({named("no")}).error().code == Errc::forbidden);
    CHECK(viewer.step().error().code == Errc::forbidden);
    CHECK(viewer.lock(root_id).error().code == Errc::forbidden);
    CHECK(viewer.delete_scene("lab").error().code == Errc::forbidden);
    CHECK(viewer.sync().value() == join(chain.owner).sync().value());
    CHECK(names_in(viewer).empty());
}

TEST_CASE("a writer at a relay can do all that one at the owner can") {
    Chain chain;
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
    CHECK(Client::connect({.server = chain.relay.url(), .scene = "lab"}).error().code == Errc::not_found);
    CHECK(names_in(join(chain.relay, {.create = SceneSettings{}})).empty());
}

TEST_CASE("an optimistic client at a relay never shows a batch twice or takes one back") {
    Chain chain;
    auto writer = join(chain.relay, {.optimistic = true});
    writer.apply({named("cart")}).value();
    const auto distance = [](const Tree& tree) { return tree.find("cart")->position().x; };
    std::atomic<int> faults = 0;
    float furthest = 0;
    writer.on_change([&](const Tree& tree, const NodeChange&) {
        faults += distance(tree) < std::exchange(furthest, distance(tree)) ? 1 : 0;
    });
    for (int count = 1; count <= 200; ++count) {
        writer.submit({op::Translate{"cart", {1, 0, 0}}}).value();
        REQUIRE(writer.read(distance) == static_cast<float>(count));
        if (count % 20 == 0) writer.sync().value();
    }
    writer.flush().value();
    CHECK(writer.read_confirmed(distance) == 200);
    CHECK(faults == 0);
    writer.close();
}

TEST_CASE("when a relay dies its clients go on at another and no batch is lost or applied twice") {
    Chain chain;
    Daemon& spare = chain.fleet.add({"--role", "relay"});
    const std::string both = chain.relay.url() + ',' + spare.url();
    Creations creations;
    auto writer = join(chain.relay, {.server = both});
    auto viewer = join(chain.relay, {.server = both, .read_only = true});
    REQUIRE(spare.metric("diorama_followed_scenes") == 0);

    creations.submit(writer, 200);
    REQUIRE(wait_until([&] { return creations.durable > 0; }));
    creations.submit(writer, 200);
    chain.relay.kill();
    creations.submit(writer, 50);
    writer.flush().value();

    creations.check_each_is_there_once(viewer);
    CHECK(tree_of(writer) == tree_of(viewer));
    CHECK(spare.metric("diorama_followed_scenes") == 1);
}

TEST_CASE("a viewer at a relay stays connected while the scene changes owners") {
    Chain chain;
    chain.fleet.add({});
    Creations creations;
    auto writer = join(chain.relay);
    auto viewer = join(chain.relay, {.reconnect = false, .read_only = true});
    Daemon& first = chain.fleet.owner_of("lab");
    creations.submit(writer, 100);
    REQUIRE(wait_until([&] { return creations.durable > 0; }));

    const int signal = GENERATE(SIGKILL, SIGTERM, SIGSTOP);
    CAPTURE(signal);
    if (signal == SIGKILL) first.kill();
    if (signal == SIGTERM) first.stop();
    if (signal == SIGSTOP) first.process().signal(SIGSTOP);
    creations.submit(writer, 50);
    writer.flush().value();

    creations.check_each_is_there_once(viewer);
    CHECK(tree_of(writer) == tree_of(viewer));
    if (signal == SIGSTOP) first.kill();
}

}  // namespace diorama::testing
