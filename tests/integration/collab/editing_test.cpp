// Optimistic edits, preconditions and undo, against the real daemon.
#include <nlohmann/json.hpp>

#include "tests/integration/collab/workshop.hpp"

namespace diorama::testing {
namespace {

TEST_CASE_METHOD(Workshop, "of two opposite reparents at once one is refused and no cycle is shown") {
    Proxy proxy{daemon.port()};
    auto ada = person("ada", &proxy);
    auto bob = person("bob", &proxy);
    for (Client* client : {&ada, &bob}) {
        // Nodes on a cycle cannot be reached from the root.
        client->on_change([&](const Tree& tree, const NodeChange&) {
            if (tree.nodes().size() != 3) log.add("a cycle");
        });
    }
    proxy.stall(true);
    auto first = submit(ada, {op::Reparent{"crate", "shelf"}});
    auto second = submit(bob, {op::Reparent{"shelf", "crate"}});
    CHECK(has_node(ada, "/shelf/crate"));
    CHECK(has_node(bob, "/crate/shelf"));
    proxy.stall(false);

    const auto by_ada = first.get();
    const auto by_bob = second.get();
    CHECK(refusal(by_ada ? by_bob : by_ada).code == Errc::cycle);
    for (Client* client : {&ada, &bob}) {
        CHECK(difference(*client) == "");
        CHECK(has_node(*client, by_ada ? "/shelf/crate" : "/crate/shelf"));
    }
    CHECK(log.lines() == Lines{});
}

TEST_CASE_METHOD(Workshop, "edits made offline show at once and apply once after the reconnect") {
    Proxy proxy{daemon.port()};
    auto ada = person("ada", &proxy);
    auto bob = person("bob");
    log.listen_to(ada);
    proxy.set_down(true);
    REQUIRE(reaches(ada, ConnectionState::connecting));

    ada.submit({named("lid", "crate")}).value();
    const NodeId lid = id_of(ada, "/crate/lid");
    for (int count = 0; count < 3; ++count) {
        ada.submit(nudge(lid)).value();
        CHECK(position_of(ada, lid).x == static_cast<float>(count + 1));
    }
    auto doomed = submit(ada, {op::Reparent{lid, "jar"}});
    CHECK(has_node(ada, "/shelf/jar/lid"));
    CHECK_FALSE(ada.read_confirmed([&](const Tree& tree) { return tree.find(lid); }));
    CHECK(log.lines() == Lines{"created lid", "changed lid", "changed lid", "changed lid", "changed lid"});

    bob.apply({op::Destroy{"jar"}}).value();
    proxy.set_down(false);
    CHECK(refusal(doomed.get()).code == Errc::not_found);
    ada.flush().value();
    CHECK(difference(ada) == "");
    bob.sync().value();
    CHECK(id_of(bob, "/crate/lid") == lid);
    CHECK(position_of(bob, lid).x == 3);
}

TEST_CASE_METHOD(Workshop, "a listener that submits keeps its tree and reads the confirmed one") {
    Proxy proxy{daemon.port()};
    auto ada = person("ada", &proxy);
    proxy.stall(true);
    const NodeId crate = id_of(ada, "crate");
    ada.on_change([&](const Tree& tree, const NodeChange& change) {
        if (change.node != crate) return;
        ada.submit(nudge("shelf")).value();
        const bool confirmed_still =
            ada.read_confirmed([&](const Tree& confirmed) { return confirmed.find(crate)->pose() == Pose{}; });
        log.add(confirmed_still && position_of(ada, "shelf").x == 0 && tree.find(crate)->pose().position.x == 1
                    ? "right"
                    : "wrong");
    });
    ada.submit(nudge(crate)).value();
    REQUIRE(wait_until([&] { return position_of(ada, "shelf").x == 1; }));
    proxy.stall(false);
    ada.flush().value();
    CHECK(log.lines() == Lines{"right"});
}

TEST_CASE_METHOD(Workshop, "a precondition is refused with the present value and its writer") {
    auto ada = person("ada");
    auto bob = person("bob");
    const Revision seen = ada.sync().value();
    const Revision written = bob.apply({op::Set{"crate", {.position = Vec3{5, 0, 0}}}})->revision;

    const auto properties = GENERATE(Lines{}, Lines{"position"});
    const Error error = refusal(ada.apply({op::Expect{"crate", seen, properties}, op::Destroy{"crate"}}));
    CHECK(error.code == Errc::conflict);
    CHECK(*error.obstacle == Obstacle{id_of(bob, "crate"), "position", {"[5,0,0]"}, "bob", written});
    CHECK(has_node(ada, "crate"));

    CHECK(ada.apply({op::Expect{"crate", seen, {"name"}}, op::Set{"crate", {.name = "box"}}}));
    CHECK(ada.apply({op::Expect{"box", written, {"position"}}, nudge("box").front()}));
    CHECK(position_of(ada, "box").x == 6);
}

TEST_CASE_METHOD(Workshop, "undoing a destroy restores the subtree with its ids and order and entities") {
    auto ada = person("ada");
    auto bob = person("bob");
    bob.apply({named("vase", "shelf"), named("last"), op::Attach{"jar", {.name = "glass", .data = Mesh{}}}}).value();
    const auto nodes = [&] { return daemon.get("/v1/scenes/lab/nodes").json()["nodes"]; };
    const auto before = nodes();

    ada.apply({op::Destroy{"shelf"}}).value();
    CHECK(ada.undo()->skipped.empty());
    CHECK(has_node(ada, "/shelf/jar"));
    CHECK(nodes() == before);
    CHECK(difference(bob) == "");

    ada.redo().value();
    CHECK_FALSE(has_node(ada, "shelf"));
    CHECK(refusal(ada.redo()).code == Errc::conflict);
}

TEST_CASE_METHOD(Workshop, "a drag is one step of undo and what someone else changed since is left alone") {
    auto ada = person("ada");
    auto bob = person("bob");
    ada.apply(nudge("crate")).value();
    const SubmitOptions drag{.transient = GENERATE(false, true), .gesture = ada.new_gesture()};
    for (int count = 0; count < 30; ++count) ada.submit({nudge("crate").front(), nudge("jar").front()}, drag).value();
    CHECK(position_of(ada, "crate").x == 31);
    ada.flush().value();
    bob.apply({op::Set{"jar", {.position = Vec3{0, 9, 0}}}}).value();

    const Receipt undone = ada.undo().value();
    CHECK(position_of(ada, "crate").x == 1);
    CHECK(position_of(ada, "jar") == Vec3{0, 9, 0});
    REQUIRE(undone.skipped.size() == 1);
    CHECK(undone.skipped[0].node == id_of(ada, "jar"));
    CHECK(undone.skipped[0].user == "bob");

    ada.undo().value();
    CHECK(position_of(ada, "crate").x == 0);
}

TEST_CASE_METHOD(Workshop, "a reader can draw the scene between two ticks") {
    using Clock = std::chrono::steady_clock;
    auto viewer = join({.interpolate = true, .interpolation_delay = std::chrono::seconds{30}});
    const auto start = Clock::now();
    person("ada").apply(nudge("shelf")).value();
    viewer.sync().value();

    const auto jar_at = [&](Clock::time_point time) {
        return viewer.read_at(time, [](const Tree& tree) { return tree.find("jar")->world_position().x; });
    };
    int between = 0;
    auto time = start;
    CHECK(jar_at(time) == 0);
    for (time += std::chrono::seconds{29}; jar_at(time) < 1; time += std::chrono::milliseconds{2}) {
        between += jar_at(time) > 0 ? 1 : 0;
    }
    CHECK(between >= 5);
    CHECK(difference(viewer) == "");
    CHECK(refusal(Client::connect({.scene = "lab", .subscribe = false, .interpolate = true})).field == "interpolate");
}

}  // namespace
}  // namespace diorama::testing
