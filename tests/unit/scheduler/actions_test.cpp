#include "tests/unit/scheduler/world.hpp"

namespace diorama::server {
using namespace action;

TEST_CASE("an action changes nothing until the next tick which counts in full") {
    World world;
    world.run(move_by(1, {4, 0, 0}));
    CHECK(world.position() == Vec3{0});
    world.tick(0.25);
    CHECK(world.position() == Vec3{1, 0, 0});
    world.tick(9);
    CHECK(world.position() == Vec3{4, 0, 0});
    CHECK(world.idle());
}

TEST_CASE("position actions follow their formulas") {
    World world;
    world.apply("{'op':'set','node':'a','position':[1,1,1]}");
    const auto [action, quarter, end] = GENERATE(table<Action, Vec3, Vec3>({
        {move_by(2, {4, -8, 0}), {2, -1, 1}, {5, -7, 1}},
        {move_to(2, {5, 0, -3}), {2, 0.75, 0}, {5, 0, -3}},
        {jump_by(2, {4, 0, 0}, 3, 2), {2, 4, 1}, {5, 1, 1}},
        {bezier_by(2, {64, 0, 0}, {0, 64, 0}, {0, 0, 64}), {28, 10, 2}, {1, 1, 65}},
        {delay(2), {1, 1, 1}, {1, 1, 1}},
    }));
    world.run(action);
    world.tick(0.5);
    CHECK(world.position() == Near{quarter});
    world.tick(0.1, 15);
    CHECK(world.position() == end);
    CHECK(world.idle());
}

TEST_CASE("overwriting actions follow their formulas") {
    World world;
    world.apply(Batch{op::Set{
        "a", {.orientation = turned(30), .scale = Vec3{2}, .rotation_2d = Vec2{730, 10}, .skew = Vec2{10, 20}}}});
    const auto half_of = [&](const Action& action) {
        world.run(action);
        world.tick(0.5);
        return world.node();
    };
    SECTION("scale_to") { CHECK(half_of(scale_to(1, {4, 0, -2})).pose().scale == Vec3{3, 1, 0}); }
    SECTION("scale_by") { CHECK(half_of(scale_by(1, {4, 0, 1})).pose().scale == Vec3{5, 1, 2}); }
    SECTION("skew_to") { CHECK(half_of(skew_to(1, {30, 0})).attributes().skew == Vec2{20, 10}); }
    SECTION("skew_by") { CHECK(half_of(skew_by(1, {30, 0})).attributes().skew == Vec2{25, 20}); }
    SECTION("rotate_2d_by") { CHECK(half_of(rotate_2d_by(1, {800, -20})).attributes().rotation_2d == Vec2{1130, 0}); }
    SECTION("rotate_2d_to") { CHECK(half_of(rotate_2d_to(1, {330, 1130})).attributes().rotation_2d == Vec2{-10, 30}); }
    SECTION("rotate_to") {
        CHECK(same_orientation(half_of(rotate_to(1, -2.F * turned(130))).pose().orientation, turned(80)));
    }
    SECTION("rotate_by") {
        CHECK(same_orientation(half_of(rotate_by(1, {0, 0, 5}, 900)).pose().orientation, turned(120)));
    }
    SECTION("rotate_by turns about a local axis") {
        CHECK(
            same_orientation(half_of(rotate_by(1, {1, 0, 0}, 360)).pose().orientation, turned(30) * Quat{0, 1, 0, 0}));
    }
    SECTION("hide and show") {
        CHECK_FALSE(half_of(hide()).attributes().visible);
        CHECK(half_of(show()).attributes().visible);
    }
}

TEST_CASE("moves stack with each other and with set while the newest other action wins") {
    World world;
    world.run(move_to(1, {4, 0, 0}));
    world.run(move_by(1, {0, 2, 0}));
    world.run(scale_to(1, Vec3{9}));
    world.run(scale_to(1, Vec3{3}));
    world.tick(0.5);
    world.apply("{'op':'set','node':'a','position':[10,10,10],'scale':[7,7,7]}");
    world.tick(0.5);
    CHECK(world.position() == Vec3{12, 11, 10});
    CHECK(world.node().pose().scale == Vec3{3});
}

TEST_CASE("steps too small for a float still add up") {
    World world;
    world.apply("{'op':'set','node':'a','position':[100000,0,0]}");
    world.run(GENERATE(move_by(10, {1, 0, 0}), repeat(1000, move_by(0.01, {0.001, 0, 0}))));
    world.tick(0.01, 1000);
    CHECK(world.position() == Vec3{100001, 0, 0});
}

TEST_CASE("fades and tints colour meshes and sprites and lights from their own colours") {
    World world;
    world.apply(Batch{op::Attach{"a", {.data = Mesh{.material = {.color = {1, 0, 0, 1}}}}},
                      op::Attach{"a", {.data = Sprite{{0, 1, 0, 0.5}}}}, op::Attach{"a", {.data = Camera{}}}});
    const auto color = [&]<class Data>(std::size_t index, const Data&) {
        return std::get<Data>(world.node().entities()[index].data);
    };
    world.run(spawn({fade_to(1, 0), tint_to(1, {0, 0, 1})}));
    world.tick(0.5);
    CHECK(color(0, Mesh{}).material.color == Color{0.5, 0, 0.5, 0.5});
    CHECK(color(1, Sprite{}).color == Color{0, 0.5, 0.5, 0.25});

    world.apply(Batch{op::Attach{"a", {.data = Light{}}}});
    world.tick(0.5);
    CHECK(color(3, Light{}).color == Color{0, 0, 1, 0});

    world.run(spawn({fade_by(1, 4), tint_by(1, {0.5, -1, -0.5})}));
    world.tick(0.5);
    CHECK(color(1, Sprite{}).color == Color{0.25, 0, 0.75, 1});
}

TEST_CASE("a sequence hands on leftover time and starts each child from where the last ended") {
    World world;
    world.run(sequence(
        {move_by(0.1, {1, 0, 0}), hide(), scale_by(0.1, Vec3{2}), scale_by(0.1, Vec3{3}), move_to(1, {1, 10, 0})}));
    world.tick(0.8);
    CHECK(world.position() == Near{Vec3{1, 5, 0}});
    CHECK(world.node().pose().scale == Vec3{6});
    CHECK_FALSE(world.node().attributes().visible);
}

TEST_CASE("a finished child of a spawn writes no more") {
    World world;
    world.run(spawn({scale_to(0.25, Vec3{2}), move_by(1, {4, 0, 0})}));
    world.tick(0.5);
    world.apply("{'op':'set','node':'a','scale':[5,5,5]}");
    world.tick(0.5);
    CHECK(world.node().pose() == Pose{{4, 0, 0}, no_rotation, Vec3{5}});
}

TEST_CASE("a repeat runs exactly its count") {
    World world;
    world.run(repeat(18, sequence({move_by(0.1, {1, 0, 0}), emit("lap")})), "done");
    world.tick(1.0 / 60, 108);
    CHECK(world.position() == Vec3{18, 0, 0});
    Names expected(18, "lap");
    expected.emplace_back("done");
    CHECK(world.take_event_names() == expected);
}

TEST_CASE("speed scales the time of its child even an endless one") {
    World world;
    world.run(speed(3, repeat_forever(move_by(1, {1, 0, 0}))));
    world.run(sequence({speed(0.5, move_by(1, {0, 1, 0})), move_by(1, {0, 0, 1})}));
    world.tick(2.5);
    CHECK(world.position() == Vec3{7.5, 1, 0.5});
}

TEST_CASE("each curve follows its formula") {
    using std::numbers::pi;
    const auto elastic = [](double x) { return std::pow(2, 10 * x) * std::sin((x - 0.075) * 2 * pi / 0.3); };
    const auto back = [](double x, double k) { return (k + 1) * x * x * x - k * x * x; };
    const auto bounce = [](double x) {
        if (x < 4 / 11.0) return 121 * x * x / 16;
        if (x < 8 / 11.0) return 7.5625 * x * x - 8.25 * x + 3;
        if (x < 10 / 11.0) return 7.5625 * x * x - 12.375 * x + 6;
        return 7.5625 * x * x - 14.4375 * x + 7.875;
    };
    const double k = 1.70158;
    const double u = GENERATE(0.05, 0.2, 0.45, 0.6, 0.85, 0.97);
    const double v = 2 * u - 1;
    const std::vector<double> expected{
        u * u,
        std::sqrt(u),
        v < 0 ? 2 * u * u : 1 - 2 * (1 - u) * (1 - u),
        1 - std::cos(u * pi / 2),
        std::sin(u * pi / 2),
        (1 - std::cos(u * pi)) / 2,
        std::pow(1024, u - 1) - 0.001,
        1 - std::pow(1024, -u),
        v < 0 ? std::pow(1024, v) / 2 : 1 - std::pow(1024, -v) / 2,
        -elastic(u - 1),
        1 + elastic(-u),
        v < 0 ? -elastic(v) / 2 : 1 + elastic(-v) / 2,
        back(u, k),
        1 - back(1 - u, k),
        v < 0 ? back(2 * u, k * 1.525) / 2 : 1 - back(1 - v, k * 1.525) / 2,
        1 - bounce(1 - u),
        bounce(u),
        v < 0 ? (1 - bounce(-v)) / 2 : (1 + bounce(v)) / 2,
    };
    REQUIRE(expected.size() == 18);
    for (std::size_t curve = 0; curve < expected.size(); ++curve) {
        CAPTURE(curve, u);
        World world;
        world.run(ease(static_cast<Curve>(curve), move_by(1, {1, 0, 0})));
        world.tick(0);
        CHECK(world.position().x == 0);
        world.tick(u);
        CHECK(world.position().x == Approx(expected[curve]).margin(1e-6));
        world.tick(1);
        CHECK(world.position().x == 1);
    }
}

TEST_CASE("rate and period shape their curves") {
    World world;
    world.apply(R"(
        {'op':'run_action','node':'a','action':{'type':'ease','curve':'out','rate':3,
            'action':{'type':'move_by','duration':4,'value':[1,0,0]}}}
        {'op':'run_action','node':'a','action':{'type':'ease','curve':'elastic_in','period':1,
            'action':{'type':'move_by','duration':1,'value':[0,32,0]}}})");
    world.tick(0.5);
    CHECK(world.position() == Near{Vec3{0.5, -1, 0}});
}

TEST_CASE("eases around a leaf pass overshoot through and skip what is not a number") {
    World world;
    world.run(ease(Curve::back_in, ease(Curve::in, move_by(1, {1, 0, 0}))));
    world.run(ease(Curve::back_in, ease(Curve::out, move_by(1, {0, 1, 0}))));
    world.tick(0.5);
    const double dip = 0.25 * (2.70158 * 0.5 - 1.70158);
    CHECK(world.position() == Near{Vec3{dip * dip, 0, 0}});
    world.tick(0.5);
    CHECK(world.position() == Vec3{1, 1, 0});
}

TEST_CASE("time never runs back inside an eased composite") {
    World world;
    world.run(ease(Curve::bounce_out, sequence({move_by(0.5, {1, 0, 0}), move_by(0.5, {1, 0, 0})})));
    world.tick(0.35);
    const Vec3 furthest = world.position();
    world.tick(0.2);
    CHECK(world.position() == furthest);
    CHECK_FALSE(world.idle());
    world.tick(0.45);
    CHECK(world.position() == Vec3{2, 0, 0});
}

TEST_CASE("a value that would not be finite is not written") {
    World world;
    world.run(repeat(3, spawn({scale_by(1, Vec3{1e30F}), move_by(1, {3e38F, 0, 0})})));
    world.tick(1, 3);
    CHECK(world.node().pose() == Pose{{3e38F, 0, 0}, no_rotation, Vec3{1e30F}});
    CHECK(world.idle());
}

TEST_CASE("tags replace and stop actions") {
    World world;
    world.run(move_by(1, {4, 0, 0}), "walk");
    world.run(move_by(1, {0, 0, 4}));
    world.tick(0.25);
    world.run(move_by(1, {0, 4, 0}), "walk");
    world.tick(0.25);
    world.apply("{'op':'stop_action','node':'a','tag':'walk'} {'op':'stop_action','node':'a','tag':'unknown'}");
    world.tick(0.25);
    world.apply("{'op':'stop_all_actions','node':'a'}");
    CHECK(world.idle());
    world.tick(1);
    CHECK(world.position() == Vec3{1, 1, 3});
    CHECK(world.take_events().empty());
}

TEST_CASE("pause holds the actions of that node alone") {
    World world;
    world.apply("{'op':'create','name':'b','parent':'a'} {'op':'pause','node':'a'}");
    for (const char* node : {"a", "b"}) world.run(move_by(1, {4, 0, 0}), {}, node);
    world.tick(0.5);
    world.apply("{'op':'resume','node':'a'}");
    world.tick(0.25);
    CHECK(world.position("a").x == 1);
    CHECK(world.position("b").x == 3);
}

TEST_CASE("emit and finishing send events") {
    World world;
    world.run(sequence({delay(1), emit("ping", {R"({ "n" : 1 })"})}), "tag");
    world.tick(0.5);
    CHECK(world.take_events().empty());
    world.tick(0.5);
    const Revision now = world.authority.revision();
    const NodeId node = world.node().id();
    CHECK(world.take_events() == std::vector<Event>{{EventKind::custom, now, node, "ping", {R"({"n":1})"}, "ada"},
                                                    {EventKind::action_finished, now, node, "tag", {}, "ada"}});
}

TEST_CASE("remove_self ends all that would have followed in its subtree") {
    World world;
    world.apply("{'op':'create','name':'child','parent':'a'} {'op':'create','name':'other'}");
    world.run(
        repeat_forever(spawn({sequence({emit("before"), remove_self(), emit("never")}), emit("never"), delay(1)})));
    world.run(emit("never"));
    world.run(emit("never"), {}, "child");
    world.run(move_by(1, {1, 0, 0}), "other", "other");
    world.tick(100);
    CHECK_FALSE(world.has("a"));
    CHECK(world.take_event_names() == Names{"before", "other"});
    CHECK(world.idle());
}

TEST_CASE("a 2D action skips its writes once its node composes by components") {
    World world;
    world.run(spawn({skew_by(1, {9, 9}), rotate_2d_by(1, {9, 9})}));
    world.apply("{'op':'set','node':'a','compose':'components'}");
    world.tick(1);
    CHECK(world.node().attributes() == Attributes{.compose = Compose::components});
}

TEST_CASE("actions keep their order as others come and go") {
    World world;
    Names expected;
    for (int index = 0; index < 40; ++index) {
        world.run(delay(index % 5 == 0 ? 2 : 1), std::to_string(index));
        if (index % 5 == 0) expected.push_back(std::to_string(index));
    }
    world.tick(1);
    CHECK(world.take_events().size() == 32);
    world.tick(1);
    CHECK(world.take_event_names() == expected);
}

TEST_CASE("a huge dt skips whole iterations exactly") {
    World world;
    world.run(repeat_forever(sequence({move_by(0.25, {2, 0, 0}), move_by(0.25, {-2, 0.5, 0}), hide(),
                                       spawn({rotate_by(0.5, {0, 0, 1}, 90), scale_to(0.5, Vec3{4})}), show()})));
    world.tick(1e9 - 1 + 0.125);
    CHECK(world.position() == Vec3{1, (1e9 - 1) / 2, 0});
    CHECK(same_orientation(world.node().pose().orientation, turned(-90)));
    CHECK(world.node().pose().scale == Vec3{4});
    CHECK(world.node().attributes().visible);
}

TEST_CASE("no nesting of repeats hangs a tick") {
    World world;
    const std::uint32_t times = GENERATE(3, 1'000'000'000);
    Action nested = sequence({GENERATE(move_to(0, {1, 2, 3}), sequence({fade_by(1e-30, 1), move_to(0, {1, 2, 3})}))});
    for (int depth = 0; depth < (times == 3 ? 44 : 4); ++depth) nested = repeat(times, std::move(nested));
    world.run(nested);
    world.tick(1e9);
    CHECK(world.position() == Vec3{1, 2, 3});
    CHECK(world.idle());
}

TEST_CASE("a loop far shorter than the clock can tell does not hang a tick") {
    World world;
    world.run(speed(1e38, speed(1e38, repeat_forever(sequence({move_to(1e-300, {1, 0, 0}), hide()})))));
    world.tick(1e9, 3);
    CHECK(world.position() == Vec3{1, 0, 0});
}

TEST_CASE("past the budget a loop drops events but keeps its place and starves no other") {
    World world;
    world.apply("{'op':'create','name':'b'}");
    world.run(repeat_forever(sequence({move_by(1, {1, 0, 0}), emit("greedy")})));
    world.run(repeat(100, sequence({emit("modest"), move_by(1, {1, 0, 0})})), {}, "b");
    world.tick(1e7);
    const Names names = world.take_event_names();
    CHECK(std::ranges::count(names, "greedy") > 10'000);
    CHECK(std::ranges::count(names, "greedy") < 100'000);
    CHECK(std::ranges::count(names, "modest") == 100);
    CHECK(world.position().x == 1e7);
    world.tick(1);
    CHECK(world.take_event_names() == Names{"greedy"});
}

}  // namespace diorama::server
