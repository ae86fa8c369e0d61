#include <atomic>
#include <catch2/catch.hpp>
#include <diorama/client.hpp>
#include <diorama/server.hpp>
#include <mutex>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama {
namespace {

using Names = std::vector<std::string>;

constexpr SceneSettings manual{.clock = ClockKind::manual};

/// Names that another thread adds.
class Notes {
public:
    void add(std::string name) {
        const std::scoped_lock lock{mutex_};
        names_.push_back(std::move(name));
    }
    Names take() {
        const std::scoped_lock lock{mutex_};
        return std::exchange(names_, {});
    }

private:
    std::mutex mutex_;
    Names names_;
};

Client join(const Server& server) { return Client::connect({.server = server.url(), .scene = "lab"}).value(); }

Vec3 position_of(const Client& client, const NodeRef& node) {
    return client.read([&](const Tree& tree) { return tree.find(node).value().pose().position; });
}

}  // namespace

TEST_CASE("the example bounces its ball for a client and notices its death") {
    std::atomic<bool> bounced = false;
    testing::Process example{testing::program_path("diorama_example"), {}};
    const auto url = example.read_line();
    REQUIRE(url);
    auto client = Client::connect({.server = *url, .scene = "demo"}).value();
    client.on_event([&](const Tree& /*tree*/, const Event& event) { bounced = event.name == "bounce"; });
    client.apply({op::SetClock{.time_scale = 20}}).value();
    REQUIRE(testing::wait_until([&] { return bounced.load(); }));

    client.apply({op::Destroy{"/ball"}}).value();
    CHECK(example.read_line() == "a client took the ball");
    client.close();
    example.close_input();
    CHECK(example.wait() == 0);
}

TEST_CASE("an update callback moves a node with scaled time and its batch shares the tick's revision") {
    auto server = Server::start().value();
    const auto set_up = [](LiveScene& scene) {
        scene.apply({op::Ensure{"/a"}, op::SetClock{.time_scale = 2}}).value();
        for (const Vec3 direction : {Vec3{1, 0, 0}, Vec3{0, 1, 0}}) {
            scene.on_update(0, [direction](LiveScene& live, double dt) {
                live.apply({op::Translate{"/a", direction * static_cast<float>(dt)}}).value();
            });
        }
    };
    server.with_scene("lab", manual, set_up).value();
    auto client = join(server);
    const Revision before = client.sync().value();
    CHECK(raw(client.step(0.25, 3).value()) == raw(before) + 3);
    CHECK(position_of(client, "/a") == Vec3{1.5, 1.5, 0});
}

TEST_CASE("callbacks may remove themselves and nodes or throw in mid-tick") {
    Notes calls;
    Registration once{};
    auto server = Server::start().value();
    const auto set_up = [&](LiveScene& scene) {
        scene.apply({op::Ensure{"/a"}, op::Ensure{"/b"}}).value();
        scene.on_update(9, [&](LiveScene& /*live*/, double /*dt*/) { calls.add("steady"); });
        scene.on_update("/b", 3, [&](LiveScene& /*live*/, double /*dt*/) { calls.add("never"); }).value();
        const auto destroy_both = [&](LiveScene& live, double /*dt*/) {
            live.apply({op::Destroy{"/a"}, op::Destroy{"/b"}}).value();
            calls.add("destroyed");
        };
        scene.on_update("/a", 2, destroy_both).value();
        scene.on_update(1, [&](LiveScene& live, double /*dt*/) {
            calls.add("throws");
            live.apply({op::Destroy{"/missing"}}).value();
        });
        once = scene.on_update(-1, [&](LiveScene& live, double /*dt*/) {
            live.remove(once);
            calls.add("once");
        });
    };
    server.with_scene("lab", manual, set_up).value();
    auto client = join(server);
    client.step(0.1, 2).value();
    CHECK(calls.take() == Names{"once", "throws", "destroyed", "steady", "steady"});
    CHECK(client.read([](const Tree& tree) { return tree.size(); }) == 0);
}

TEST_CASE("a node's listener hears of what actions do to it and to no other") {
    Notes heard;
    auto server = Server::start().value();
    const auto set_up = [&](LiveScene& scene) {
        const Action leave = action::sequence({action::move_by(1, Vec3{1}), action::remove_self()});
        scene.apply({op::Ensure{"/a"}, op::Ensure{"/b"}, op::RunAction{"/a", leave}, op::RunAction{"/b", leave}})
            .value();
        const auto listen = [&](LiveScene& /*live*/, const NodeChange& change) {
            heard.add(std::string{to_string(change.kind)});
        };
        scene.on_change("/a", listen).value();
    };
    server.with_scene("lab", manual, set_up).value();
    join(server).step(0.5, 2).value();
    CHECK(heard.take() == Names{"changed", "destroyed"});
}

TEST_CASE("the scheduler's events reach a client in order") {
    Notes events;
    auto server = Server::start().value();
    server.with_scene("lab", manual, [](LiveScene& /*scene*/) {}).value();
    auto client = join(server);
    client.on_event([&](const Tree& /*tree*/, const Event& event) { events.add(event.name); });
    const Action farewell = action::sequence({action::delay(4), action::emit("farewell"), action::remove_self()});
    client
        .apply({op::Ensure{"/a"}, op::RunAction{"/a", farewell}, op::RunAction{"/a", action::delay(3), "action"},
                op::AddClip{.name = "clip", .length = 2}, op::Play{.clip = "clip", .loop = false},
                op::AddTimer{.name = "timer", .delay = 1}, op::Emit{"hello"}})
        .value();
    client.step(1, 4).value();
    client.sync().value();
    CHECK(events.take() == Names{"hello", "timer", "clip", "action", "farewell"});
}

TEST_CASE("actions and clips and timers go on after a restart") {
    const testing::TempDir folder;
    const ServerOptions options{.data = folder.path()};
    {
        auto server = Server::start(options).value();
        server.with_scene("lab", manual, [](LiveScene& /*scene*/) {}).value();
        auto client = join(server);
        client
            .apply({op::Ensure{"/a"}, op::Ensure{"/b"}, op::RunAction{"/a", action::move_by(4, {4, 0, 0})},
                    op::AddTimer{.interval = 2, .commands = {op::Translate{"/a", Vec3{0, 1, 0}}}},
                    op::AddClip{.name = "clip", .tracks = {{"/b", {{0}, {8, Vec3{0, 0, 8}}}}}}, op::Play{"clip"}})
            .value();
        client.step(1.5).value();
        server.stop().value();
    }
    auto server = Server::start(options).value();
    auto client = join(server);
    client.step(1.5).value();
    CHECK(position_of(client, "/a") == Vec3{3, 1, 0});
    CHECK(position_of(client, "/b") == Vec3{0, 0, 3});
}

TEST_CASE("a child process inherits no socket of a server or a client") {
    const auto sockets_of_a_child = [] {
        return testing::run("sh", {"-c", "ls -l /proc/self/fd/ | grep -c socket:"}).out;
    };
    const std::string before = sockets_of_a_child();
    const testing::TempDir folder;
    auto server = Server::start({.listen = "127.0.0.1:0", .data = folder.path()}).value();
    const auto client = Client::connect({.server = server.url()}).value();
    CHECK(sockets_of_a_child() == before);
}

}  // namespace diorama
