// The public API against the real daemon, while the connection holds.
#include <catch2/catch.hpp>
#include <diorama/limits.hpp>
#include <fstream>

#include "tests/support/client/lab.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

std::string text_of(const std::string& path) {
    std::ifstream file{DIORAMA_SOURCE_DIR "/" + path};
    return {std::istreambuf_iterator<char>{file}, {}};
}

TEST_CASE_METHOD(Lab, "two clients see each other over each transport") {
    const auto host = "127.0.0.1:" + std::to_string(daemon.port());
    const auto server = GENERATE_REF(as<std::string>{}, "http://", "tcp://", "ws://", "", "unix:");
    auto first = join({.server = server + (server == "unix:" ? daemon.address().unix_socket : host)});
    auto second = join();

    first.apply({named("arm")}).value();
    CHECK(names_in(first) == Lines{"arm"});
    second.apply({named("hand", "arm")}).value();
    CHECK(wait_until([&] { return names_in(first) == Lines{"arm", "hand"}; }));

    // Large enough to need many reads and writes, and a chunked delta.
    first.apply({op::CreateMany{.names = Lines(3000, std::string(2000, 'x'))}}).value();
    CHECK(first.read([](const Tree& tree) { return tree.size(); }) == 3002);
}

TEST_CASE_METHOD(Lab, "the guide's first program is the one that is built and it runs") {
    const auto finished = run(program_path("diorama-first-client"), {daemon.url()});
    CHECK(finished.status == 0);
    CHECK(finished.out == "created\ncreated\nthe hand is at y = 1\n");
    CHECK_THAT(text_of("docs/cpp-client.md"), Contains(text_of("client/example/first_client.cpp")));
}

TEST_CASE_METHOD(Lab, "connecting fails with its cause") {
    const auto client = join();
    CHECK(Client::connect({.server = daemon.url(), .scene = "none"}).error().code == Errc::not_found);
    CHECK(Client::connect({.server = daemon.url(), .scene = "lab", .view = {"none"}}).error().code == Errc::not_found);
    CHECK(Client::connect({.server = "gopher://localhost"}).error().code == Errc::invalid_argument);

    daemon.stop();
    const auto absent = Client::connect({.server = daemon.url(), .scene = "lab"}).error();
    CHECK(absent.code == Errc::unavailable);
    CHECK_THAT(absent.message, Contains("cannot connect to 127.0.0.1"));
}

TEST_CASE_METHOD(Lab, "a blocking apply does not wait for a tick") {
    // Waiting for a hundred of these ticks would outlast the test.
    auto client = join({.create = SceneSettings{.tick_rate = 0.1}, .timeout = std::chrono::seconds{9}});
    for (std::size_t count = 1; count <= 100; ++count) {
        client.apply({named("n")}, count % 2 == 0 ? Commit::durable : Commit::applied).value();
        REQUIRE(names_in(client).size() == count);
    }
}

TEST_CASE_METHOD(Lab, "a refused batch changes nothing and names its command") {
    auto client = join();
    const auto error = client.apply({named("arm"), op::Destroy{"leg"}}).error();
    CHECK(error.code == Errc::not_found);
    CHECK(error.command == 1U);
    CHECK(client.apply(Batch(limits::batch_commands + 1)).error().code == Errc::limit_exceeded);
    CHECK(names_in(client).empty());
    CHECK(client.apply({named("arm")}));
}

TEST_CASE_METHOD(Lab, "listeners are told of every kind of change and of events") {
    auto client = join({.user = "ada"});
    log.listen_to(client);
    NodeChange::Parts moved;
    Event heard;
    client.on_change([&](const Tree&, const NodeChange& change) { moved = change.what; });
    client.on_event([&](const Tree&, const Event& event) { heard = event; });

    client.apply({named("arm"), named("hand", "arm")}).value();
    client.apply({op::Translate{"arm", Vec3{1, 0, 0}}}).value();
    CHECK(moved == NodeChange::Parts{.position = true});
    client.apply({op::Attach{"hand", {.data = Light{}}}}).value();
    client.apply({op::Detach{"hand"}}).value();
    client.apply({op::Emit{"bye", {"[1]"}}, op::Destroy{"arm"}}).value();

    CHECK(log.lines() == Lines{"created arm", "created hand", "changed arm", "changed hand", "attached hand",
                               "changed hand", "detached hand", "destroyed hand", "destroyed arm", "event bye"});
    CHECK(heard.author == "ada");
    CHECK(heard.data.text == "[1]");
}

TEST_CASE_METHOD(Lab, "a listener may call the client but cannot block it") {
    auto client = join();
    ListenerId self{};
    self = client.on_change([&](const Tree&, const NodeChange& change) {
        client.remove_listener(self);
        log.add(names_in(client).at(0));
        log.add(std::string{to_string(client.sync().error().code)});
        client.submit({op::Create{change.node, {.name = "echo"}, client.mint_node_id().value()}}).value();
    });
    client.apply({named("call")}).value();
    client.flush().value();

    CHECK(log.lines() == Lines{"call", "conflict"});
    CHECK(names_in(client) == Lines{"call", "echo"});
    CHECK(client.read([&](const Tree&) { return client.apply({}); }).error().code == Errc::conflict);
}

TEST_CASE_METHOD(Lab, "a listener that throws harms nobody else") {
    auto client = join();
    client.on_change([](const Tree&, const NodeChange&) { throw std::runtime_error{"on purpose"}; });
    log.listen_to(client);
    client.apply({named("a"), named("b")}).value();
    CHECK(log.lines() == Lines{"created a", "created b"});
}

TEST_CASE_METHOD(Lab, "a listener may destroy its client") {
    auto client = std::make_unique<Client>(join());
    client->on_change([&](const Tree&, const NodeChange&) { client.reset(); });
    client->on_connection([&](const ConnectionStatus& status) { log.add(std::string{to_string(status.state)}); });
    join().apply({named("a")}).value();
    CHECK(wait_until([&] { return log.lines() == Lines{"closed"}; }));
}

TEST_CASE_METHOD(Lab, "submitted batches are reported applied and then durable in order") {
    auto client = join({.create = SceneSettings{}});
    const auto note = [&](const std::string& what) {
        return [this, what](const Result<Receipt>& outcome) { log.add(what + (outcome ? "" : " refused")); };
    };
    client.submit({named("a")}, {.on_applied = note("a applied"), .on_durable = note("a durable")}).value();
    client.flush().value();
    client.submit({op::Destroy{"b"}}, {.on_applied = note("b applied"), .on_durable = note("b durable")}).value();
    client.submit({op::Set{"a", {.visible = false}}}, {.on_applied = note("c applied"), .transient = true}).value();
    client.flush().value();

    CHECK(log.lines() == Lines{"a applied", "a durable", "b applied refused", "b durable refused", "c applied"});
    CHECK(client.apply({named("d")}, Commit::transient).error().code == Errc::invalid_argument);
    CHECK(difference(client).empty());
}

TEST_CASE_METHOD(Lab, "minted ids build a subtree in one batch and outlast the first range") {
    auto client = join({.subscribe = false});
    const auto arm = client.mint_node_id().value();
    const auto lamp = client.mint_entity_id().value();
    const NodeId hand{client.mint_ids(3'000'000).value().end - 1};
    const auto receipt = client
                             .apply({op::Create{.id = arm}, op::Create{.parent = arm, .id = hand},
                                     op::Attach{hand, {.id = lamp, .data = Light{}}}})
                             .value();
    CHECK(receipt.created == std::vector{arm, hand});
    CHECK(receipt.entities == std::vector{lamp});
    CHECK(names_in(client).empty());
    CHECK(client.set_view({arm}).error().code == Errc::invalid_argument);
}

TEST_CASE_METHOD(Lab, "many threads share one client") {
    auto client = join({.create = SceneSettings{}});
    {
        std::vector<std::jthread> writers(4);
        for (auto& writer : writers) {
            writer = std::jthread{[&] {
                for (int count = 0; count < 50; ++count) {
                    const auto id = client.mint_node_id().value();
                    client.apply({op::Create{.id = id}}, Commit::applied).value();
                    if (!client.read([&](const Tree& tree) { return !!tree.find(id); })) log.add("not shown");
                }
            }};
        }
    }
    CHECK(log.lines().empty());
    CHECK(names_in(client).size() == 200);
}

TEST_CASE_METHOD(Lab, "a step moves the replica and its clock") {
    auto client = join();
    log.listen_to(client);
    client.apply({named("ball"), op::RunAction{"ball", action::move_by(1, {4, 0, 0}), "roll"}}).value();
    client.step(0.25, 2).value();
    CHECK(client.read([](const Tree& tree) { return tree.find("ball")->world_position().x; }) == 2);
    CHECK(client.clock().time == 0.5);
    client.step(1).value();
    CHECK(log.lines().back() == "event roll");
    CHECK(client.step(-1).error().code == Errc::invalid_argument);
}

TEST_CASE_METHOD(Lab, "a client joins between two changes and misses neither") {
    auto writer = join({.create = SceneSettings{}});
    constexpr int changes = 400;
    std::jthread writing{[&] {
        for (int count = 0; count < changes; ++count)
            writer.apply({named(std::to_string(count))}, Commit::applied).value();
    }};
    REQUIRE(wait_until([&] { return !names_in(writer).empty(); }));

    auto late = join();
    late.read([&](const Tree& tree) {
        for (const auto& node : tree.nodes()) log.add("created " + node.name());
        log.listen_to(late);
    });
    writing.join();
    late.sync().value();

    Lines expected;
    for (int count = 0; count < changes; ++count) expected.push_back("created " + std::to_string(count));
    CHECK_THAT(log.lines(), Catch::UnorderedEquals(expected));
}

TEST_CASE_METHOD(Lab, "an unchanged subtree moved into a view arrives whole and one moved out leaves") {
    auto editor = join();
    editor
        .apply({op::Ensure{"/house", {.position = Vec3{0, 5, 0}}}, named("room", "house"), named("crate"),
                op::Create{"crate", {.name = "lamp", .metadata = Metadata{{{"watts", {"40"}}}}}},
                op::Attach{"lamp", {.data = Light{}}}})
        .value();
    auto viewer = join({.view = {"/house/room"}});
    log.listen_to(viewer);
    CHECK(names_in(viewer) == Lines{"", "room"});

    editor.apply({op::Reparent{"crate", "room"}}).value();
    CHECK(difference(viewer).empty());
    CHECK(log.lines() == Lines{"created crate", "created lamp", "attached lamp"});
    CHECK(viewer.read([](const Tree& tree) { return tree.find("lamp")->world_position().y; }) == 5);

    editor.apply({op::Reparent{"crate", "/"}}).value();
    CHECK(difference(viewer).empty());
    CHECK(log.lines() == Lines{"created crate", "created lamp", "attached lamp", "left lamp", "left crate"});

    CHECK(viewer.set_view({"nowhere"}).error().code == Errc::not_found);
    viewer.set_view({"crate"}).value();
    CHECK(names_in(viewer) == Lines{"crate", "lamp"});
    viewer.set_view({}).value();
    CHECK(names_in(viewer) == names_in(editor));
}

TEST_CASE_METHOD(Lab, "scenes are listed and created and deleting one closes its clients") {
    auto admin = Client::connect({.server = daemon.url()}).value();
    const SceneInfo lab{"lab", {.tick_rate = 30}};
    CHECK(admin.create_scene("lab", lab.settings).value() == lab);
    CHECK(admin.create_scene("lab").value() == lab);
    CHECK(admin.list_scenes().value() == std::vector{lab});
    CHECK(admin.apply({}).error().code == Errc::invalid_argument);

    auto client = join();
    CHECK(client.settings() == lab.settings);
    client.apply({named("arm")}).value();
    CHECK(join().delete_scene("lab"));
    REQUIRE(wait_until([&] { return client.status().state == ConnectionState::closed; }));
    CHECK(client.sync().error().code == Errc::not_found);
    CHECK(names_in(client) == Lines{"arm"});
    CHECK(admin.list_scenes().value().empty());
    CHECK(admin.delete_scene("lab").error().code == Errc::not_found);
}

}  // namespace
}  // namespace diorama::testing
