// Poses between deltas, in simulated time.
#include <glm/ext/quaternion_trigonometric.hpp>

#include "client/cpp/interpolator.hpp"
#include "tests/unit/client/script.hpp"

namespace diorama::client::scripted {
namespace {

constexpr NodeId arm{1};
constexpr NodeId hand{2};

/// The scene ticks every 100 ms, so nodes are shown 200 ms late. "hand" is one unit along "arm".
struct Watching : Script {
    explicit Watching(ClientOptions options = {.scene = "lab", .optimistic = true, .interpolate = true})
        : Script{std::move(options)} {
        welcome.settings.tick_rate = 10;
        greet(welcome);
        auto first = creating(1, 1, true);
        first.changes.bound.add(2, hand);
        first.changes.places.add(2, {arm, 2});
        first.changes.positions.add(2, {1, 0, 0});
        hear(first);
    }

    /// The delta of a tick that comes `after` the last. It arrives `late`.
    void tick(Changes changes, Instant::duration after = 100ms, Instant::duration late = {}) {
        scene_time += std::chrono::duration<double>{after}.count();
        now += after + late;
        hear(Delta{.revision = Revision{++revision}, .changes = std::move(changes), .clock = SceneClock{scene_time}});
        now -= late;
    }

    static Changes arm_at(float x) { return {.positions = {{1}, {{x, 0, 0}}}}; }

    Vec3 seen(NodeId node, Instant::duration from_now) {
        const Lens outer = core.look_through({.time = now + from_now});
        const Vec3 position = core.replica().tree().find(node)->world_position();
        core.look_through(outer);
        return position;
    }

    Welcome welcome = first_welcome;
    std::uint64_t revision = 1;
    double scene_time = 0;
};

Approx near(double value) { return Approx{value}.margin(1e-4); }

TEST_CASE_METHOD(Watching, "a moving node is shown between its poses and never past the last") {
    for (const float x : {10.0F, 20.0F, 30.0F}) tick(arm_at(x));
    CHECK(seen(arm, 0ms).x == near(10));
    CHECK(seen(arm, 25ms).x == near(12.5));
    CHECK(seen(arm, 150ms).x == near(25));
    CHECK(seen(arm, 1h).x == 30);
    CHECK(core.replica().tree().find(hand)->world_position().x == 31);
}

TEST_CASE_METHOD(Watching, "a child swings on the arc of its turning and growing parent") {
    // The negated quaternion is the same turn, and must not go the long way round.
    const Quat quarter = GENERATE(1.0F, -1.0F) * glm::angleAxis(glm::radians(90.0F), Vec3{0, 0, 1});
    tick({.orientations = {{1}, {quarter}}, .scales = {{1}, {Vec3{4}}}});
    const Vec3 position = seen(hand, 100ms + 33333us);
    CHECK(position.x == near(2 * std::cos(glm::radians(30.0))));
    CHECK(position.y == near(2 * std::sin(glm::radians(30.0))));
}

TEST_CASE_METHOD(Watching, "a node that starts after resting does not creep") {
    tick(arm_at(10));
    tick(arm_at(20), GENERATE(300ms, 60000ms));
    CHECK(seen(arm, 0ms).x == near(10));
    CHECK(seen(arm, 100ms).x == near(10));
    CHECK(seen(arm, 150ms).x == near(15));
}

TEST_CASE_METHOD(Watching, "a node jumps when it is created or reparented or sent in a snapshot") {
    tick(arm_at(10));
    SECTION("created") {
        tick({.bound = {{3}, {NodeId{3}}}, .places = {{3}, {{root_id, 3}}}, .positions = {{3}, {{7, 0, 0}}}});
        CHECK(seen(NodeId{3}, 0ms).x == 7);
    }
    SECTION("reparented") {
        tick({.positions = {{2}, {{2, 0, 0}}}});
        tick({.places = {{2}, {{root_id, 3}}}, .positions = {{2}, {{12, 0, 0}}}});
        CHECK(seen(hand, 0ms).x == 12);
    }
    SECTION("in a snapshot") {
        auto snapshot = creating(9, 1, true);
        snapshot.changes.positions = arm_at(50).positions;
        hear(snapshot);
        CHECK(seen(arm, 0ms).x == 50);
    }
    SECTION("after a reconnect") {
        lose();
        greet(welcome);
        tick(arm_at(50));
        CHECK(seen(arm, 0ms).x == 50);
    }
}

TEST_CASE_METHOD(Watching, "uneven arrivals make little difference to the speed") {
    float last = 0;
    for (int count = 1; count <= 20; ++count) {
        tick(arm_at(10 * static_cast<float>(count)), 100ms, count % 2 == 0 ? 0ms : 60ms);
        for (const auto frame : {60ms, 110ms}) {
            const float x = seen(arm, frame).x;
            if (count > 3) CHECK(x - last == Approx{5}.margin(0.5));
            last = x;
        }
    }
}

TEST_CASE("a lower rate stretches the motion over its longer period") {
    Watching watching{{.scene = "lab", .rate = 2, .interpolate = true}};
    for (const float x : {10.0F, 20.0F, 30.0F}) watching.tick(Watching::arm_at(x), 500ms);
    CHECK(watching.seen(arm, 100ms).x == near(12));
    CHECK(watching.seen(arm, 750ms).x == near(25));
}

TEST_CASE_METHOD(Watching, "a node that this client moves neither lags nor springs back") {
    tick(arm_at(10));
    const auto ticket = core.submit({op::Set{arm, {.position = Vec3{50, 0, 0}}}}).value();
    deliver();
    CHECK(seen(arm, 0ms).x == 50);
    hear(Applied{ticket, {Revision{revision + 1}}});
    tick(arm_at(50));
    CHECK(seen(arm, 0ms).x == 50);

    tick(arm_at(60));
    CHECK(seen(arm, 150ms).x == near(55));
}

TEST_CASE("interpolation keeps few poses of a busy node and none of a resting one") {
    protocol::Scene scene;
    const Slot slot = scene.allocate();
    scene.insert(slot, arm, root_slot, 1, {});
    Interpolator interpolator;
    interpolator.set_pace(100ms, std::nullopt);
    const auto nobody = [](NodeId) { return false; };
    const std::vector<NodeChange> moved{{.node = arm, .what = {.position = true}}};

    Instant now{1h};
    std::size_t most = 0;
    for (int count = 0; count < 5000; ++count) {
        scene.edit_pose(slot).position.x += 1;
        interpolator.observe(scene, moved, {now += 1ms}, nobody);
        most = std::max(most, interpolator.samples());
    }
    CHECK(most <= 8);
    interpolator.observe(scene, {}, {now + 1s}, nobody);
    CHECK(interpolator.samples() == 0);
}

}  // namespace
}  // namespace diorama::client::scripted
