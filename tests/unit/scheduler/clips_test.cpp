#include "tests/unit/scheduler/world.hpp"

namespace diorama::server {
namespace {

/// Moves a node 10 along X in one second.
op::AddClip slide(const NodeRef& node = "a", const NodeRef& owner = {}) {
    return {.name = "slide", .tracks = {{node, {{0}, {1, Vec3{10, 0, 0}}}}}, .node = owner};
}

op::AddClip absolute(std::vector<Key> keys, Interpolation interpolation = Interpolation::linear) {
    return {.name = "clip", .length = 4, .mode = ClipMode::absolute, .tracks = {{"a", std::move(keys), interpolation}}};
}

}  // namespace

TEST_CASE("an offset clip adds its weighted keys to the initial state") {
    World world;
    world.apply(Batch{op::Set{"a", {.position = Vec3{1}, .orientation = turned(10), .scale = Vec3{2}}},
                      op::SaveInitial{"a"}, op::Set{"a", {.position = Vec3{99}}},
                      op::AddClip{.name = "c", .tracks = {{"a", {{0}, {2, Vec3{8, 0, 0}, -turned(80), Vec3{5}}}}}},
                      op::Play{.clip = "c", .weight = 0.5}});
    CHECK(world.position() == Vec3{99});
    world.tick(1);
    CHECK(world.position() == Vec3{3, 1, 1});
    CHECK(same_orientation(world.node().pose().orientation, turned(30)));
    CHECK(world.node().pose().scale == Vec3{4});
}

TEST_CASE("clips apply in the order they were last played") {
    World world;
    const Quat about_x{0, 1, 0, 0};
    world.apply(Batch{op::AddClip{.name = "x", .tracks = {{"a", {{0, {}, about_x}}}}},
                      op::AddClip{.name = "z", .tracks = {{"a", {{0, {}, turned(90)}}}}}, op::Play{"x"},
                      op::Play{"z"}});
    world.tick(1);
    CHECK(same_orientation(world.node().pose().orientation, about_x * turned(90)));
    world.apply(Batch{op::Play{"x"}});
    world.tick(1);
    CHECK(same_orientation(world.node().pose().orientation, turned(90) * about_x));
}

TEST_CASE("a looping clip wraps in either direction and at any dt") {
    World world;
    const auto [speed, dt, ticks, x] = GENERATE(table<double, double, int, float>(
        {{1, 0.25, 5, 2.5}, {1, 0.1, 10, 0}, {-1, 0.25, 1, 7.5}, {-1, 0.1, 30, 0}, {2, 1e9 - 0.25, 1, 5}}));
    world.apply(Batch{slide(), op::Play{.clip = "slide", .speed = speed}});
    world.tick(dt, ticks);
    CHECK(world.position() == Near{Vec3{x, 0, 0}});
    CHECK(world.take_events().empty());
}

TEST_CASE("a clip that does not loop ends once and holds its last pose until stopped") {
    World world;
    world.apply(Batch{slide(), op::Play{.clip = "slide", .loop = false}});
    world.tick(0.1, 10);
    CHECK(world.take_events() ==
          std::vector<Event>{{EventKind::clip_ended, world.authority.revision(), root_id, "slide", {}, "ada"}});

    const Revision ended = world.authority.revision();
    world.tick(1);
    CHECK(world.authority.revision() == ended);
    world.apply("{'op':'set','node':'a','position':[0,5,0]}");
    world.tick(1);
    CHECK(world.position() == Vec3{10, 0, 0});
    CHECK(world.take_events().empty());

    world.apply(Batch{op::Stop{"slide"}, op::Stop{"slide"}});
    CHECK(world.idle());
    CHECK(world.position() == Vec3{10, 0, 0});
}

TEST_CASE("seek changes a playing clip and lets it end again") {
    World world;
    world.apply(Batch{slide(), op::Play{.clip = "slide", .loop = false}});
    world.tick(2);
    world.apply(Batch{op::Seek{.clip = "slide", .time = 0.75, .weight = 2, .speed = -1}});
    world.tick(0.25);
    CHECK(world.position().x == 10);
    world.tick(1, 2);
    CHECK(world.position().x == 0);
    CHECK(world.take_event_names() == Names{"slide", "slide"});
}

TEST_CASE("an absolute track sets only its own properties") {
    World world;
    const auto [interpolation, x] =
        GENERATE(table<Interpolation, float>({{Interpolation::linear, 3}, {Interpolation::step, 2}}));
    world.apply(Batch{op::Set{"a", {.scale = Vec3{7}}},
                      absolute({{1, Vec3{2, 0, 0}}, {3, Vec3{6, 0, 0}}}, interpolation), op::Play{"clip"}});
    world.tick(0.5);
    CHECK(world.position().x == 2);
    world.tick(1);
    CHECK(world.node().pose() == Pose{{x, 0, 0}, no_rotation, Vec3{7}});
    world.tick(0.1, 15);
    CHECK(world.position().x == 6);
}

TEST_CASE("each property of an absolute track runs between the keys that have it") {
    World world;
    world.apply(Batch{absolute({{0, Vec3{0}}, {1, {}, {}, Vec3{3}}, {2, Vec3{8, 0, 0}}}), op::Play{"clip"}});
    world.tick(0.5);
    CHECK(world.node().pose() == Pose{{2, 0, 0}, no_rotation, Vec3{3}});
}

TEST_CASE("an absolute clip with a low weight blends from the initial state") {
    World world;
    world.apply(Batch{op::Set{"a", {.position = Vec3{4, 0, 0}}}, op::SaveInitial{"a"},
                      absolute({{0, Vec3{8, 0, 0}, turned(80), Vec3{5}}}), op::Play{.clip = "clip", .weight = 0.25}});
    world.tick(1, 2);
    CHECK(world.position().x == 5);
    CHECK(same_orientation(world.node().pose().orientation, turned(20)));
    CHECK(world.node().pose().scale == Vec3{2});
}

TEST_CASE("a cubic spline reproduces a cubic and drives morph weights") {
    // t^3 has the slopes 3 and 27 at 1 and 3.
    const Key first{
        1, Vec3{1, 0, 0}, turned(0), {}, {1, 0}, {}, Tangent{.position = {3, 0, 0}, .morph_weights = {3, 0}}};
    const Key last{3,  Vec3{27, 0, 0}, turned(90),
                   {}, {27, 1},        Tangent{.position = {27, 0, 0}, .morph_weights = {27, 0}}};
    World world;
    world.apply(Batch{op::Attach{"a", {.data = Mesh{}}}, absolute({first, last}, Interpolation::cubic_spline),
                      op::Play{"clip"}});
    world.tick(1.5);
    CHECK(world.position().x == 3.375);
    world.tick(0.5);
    CHECK(same_orientation(world.node().pose().orientation, turned(45)));
    CHECK(std::get<Mesh>(world.node().entities()[0].data).morph_weights == std::vector<float>{8, 0.5});
}

TEST_CASE("a track skips a dead node and a clip dies with its owner") {
    World world;
    world.apply(
        Batch{op::Create{.properties = {.name = "owner"}}, slide("a", "owner"), op::Play{"slide"}, op::Destroy{"a"}});
    world.apply("{'op':'create','name':'stranger'}");
    world.tick(0.5);
    CHECK(world.position("stranger") == Vec3{0});
    world.apply(Batch{op::Destroy{"owner"}});
    CHECK(world.idle());
    CHECK(world.refusal("{'op':'play','clip':'slide'}").code == Errc::not_found);
}

TEST_CASE("a clone has its own clips for its own nodes") {
    World world;
    const auto original = world.apply(Batch{op::Create{"a", {.name = "hand"}}, slide("hand", "a")}).clips;
    const auto copied = world.apply("{'op':'clone','node':'a','name':'b'}").clips;
    REQUIRE(copied.size() == 1);
    CHECK(copied != original);
    world.apply(Batch{GENERATE(true, false) ? op::Play{"slide", "b"} : op::Play{copied[0]}});
    world.tick(0.5);
    CHECK(world.position("/b/hand").x == 5);
    CHECK(world.position("/a/hand").x == 0);
}

TEST_CASE("adding a name again or removing it stops the clip") {
    World world;
    world.apply(Batch{slide(), op::Play{"slide"}});
    world.apply(Batch{slide()});
    CHECK(world.idle());
    world.apply(Batch{op::Play{"slide"}, op::RemoveClip{"slide"}});
    CHECK(world.idle());
    CHECK(world.authority.scheduler().whole().empty());
}

}  // namespace diorama::server
