// Scenes, exported and imported again.
#include <catch2/catch.hpp>
#include <random>

#include "tests/unit/gltf/fixtures.hpp"

namespace diorama::server::gltf {
namespace {

struct RoundTrip {
    Lines run(const NodeRef& node = "/") { return lab.copy_to(copy, node); }

    void check_worlds(double tolerance = 1e-5) {
        for (const Node& node : copy.tree().nodes()) {
            if (node.name().empty() || node.name() == "model") continue;
            CAPTURE(node.name());
            CHECK(difference(lab.node(node.name()).world(), node.world()) < tolerance);
        }
    }

    void check_drawn() {
        CHECK(copy.drawn().triangles == lab.drawn().triangles);
        CHECK(near(copy.drawn().bounds.min, lab.drawn().bounds.min));
        CHECK(near(copy.drawn().bounds.max, lab.drawn().bounds.max));
    }

    void check_clip(const char* name, double tolerance = 1e-5) {
        for (Lab* each : {&lab, &copy}) each->apply({op::Play{name}});
        for (int tick = 0; tick < 12; ++tick) {
            CAPTURE(tick);
            for (Lab* each : {&lab, &copy}) each->tick(0.37);
            check_worlds(tolerance);
            if (lab.drawn().triangles > 0) check_drawn();
        }
    }

    Lab lab;
    Lab copy;
};

Properties random_properties(std::mt19937& random) {
    const auto number = [&] { return static_cast<float>(random() % 2001) / 1000 - 1; };
    const auto sometimes = [&] { return random() % 4 == 0; };
    const auto factor = [&] { return random() % 25 == 0 ? 0 : (sometimes() ? -1.0F : 1.0F) * (1.2F + number() / 2); };
    Properties properties{.position = Vec3{number(), number(), number()},
                          .orientation = Quat{number(), number(), number(), 0.5F},
                          .scale = Vec3{factor(), factor(), factor()}};
    if (sometimes()) {
        properties.compose = Compose::components;
        properties.inherit_orientation = !sometimes();
        properties.inherit_scale = !sometimes();
        return properties;
    }
    if (sometimes()) properties.rotation_2d = Vec2{number(), number()} * 30.0F;
    if (sometimes()) properties.skew = Vec2{number(), number()} * 30.0F;
    if (sometimes()) properties.node_camera = {NodeCamera{.eye = {number(), number(), 2}}};
    if (sometimes()) properties.pre_matrix = {Mat4{1, 0, number(), 0, number() / 2, -1, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1}};
    properties.size = Vec2{2, 3};
    properties.anchor = Vec2{sometimes() ? number() : 0};
    properties.ignore_anchor = sometimes();
    return properties;
}

TEST_CASE_METHOD(RoundTrip, "an empty scene exports") {
    CHECK(run().empty());
    CHECK(copy.tree().size() == 1);
}

TEST_CASE_METHOD(RoundTrip, "a sheared node becomes two and a plain one keeps its numbers") {
    lab.apply(R"({'op': 'create', 'name': 'a', 'skew': [30, 0], 'scale': [-1, 2, 1], 'metadata': {'k': [1, null]}}
                 {'op': 'create', 'name': 'b', 'parent': 'a', 'position': [0.1, 2, 3], 'orientation': [1, 2, 3, 4], 'scale': [0, -1, 2]}
                 {'op': 'set', 'node': '/', 'metadata': {'units': 'm'}})");
    CHECK(run().empty());
    check_worlds();
    CHECK(copy.tree().size() == 4);
    CHECK_FALSE(copy.node("a").attributes().pre_matrix);
    CHECK(copy.node("b").pose() == lab.node("b").pose());
    CHECK(copy.node("a").metadata() == lab.node("a").metadata());
    CHECK(copy.node("model").metadata() == lab.node("/").metadata());
}

TEST_CASE_METHOD(RoundTrip, "every world matrix of a random scene survives and so does that of a subtree") {
    std::mt19937 random{GENERATE(range(0U, 40U))};
    constexpr unsigned count = 12;
    for (unsigned index = 0; index < count; ++index) {
        Properties properties = random_properties(random);
        properties.name = std::to_string(index);
        const std::string parent = index == 0 || random() % 6 == 0 ? "/" : std::to_string(random() % index);
        lab.apply({op::Create{parent, properties}});
    }
    const bool whole = random() % 2 == 0;
    run(whole ? "/" : std::to_string(random() % count));
    check_worlds(1e-4);
    if (whole) CHECK(copy.tree().size() > count);
}

TEST_CASE_METHOD(RoundTrip, "a clip moves any kind of node as it did") {
    std::mt19937 random{GENERATE(range(0U, 20U))};
    Properties properties = random_properties(random);
    properties.name = "a";
    lab.apply({op::Create{"/", {.name = "top", .orientation = Quat{4, 1, 2, 3}, .scale = Vec3{1, -2, 1.5F}}},
               op::Create{"top", properties}, op::Create{"a", {.name = "b", .position = Vec3{1, 2, 3}}}});
    const Tangent slope{{1, 0, 2}, Quat{0, 0.5F, 0, 0}, {0, 1, 0}};
    Track track{"a",
                {{.time = 0.5, .position = Vec3{1, 0, 0}, .scale = Vec3{1, 2, 1}},
                 {.time = 1, .position = Vec3{0, 1, 0}, .orientation = Quat{1, 1, 0, 0}},
                 {.time = 2, .position = Vec3{0, 0, 3}, .orientation = Quat{1, 0, 2, 0}, .scale = Vec3{2}}},
                static_cast<Interpolation>(random() % 3)};
    if (track.interpolation == Interpolation::cubic_spline) {
        for (Key& key : track.keys) key.in_tangent = key.out_tangent = slope;
    }
    lab.apply({op::AddClip{"go", 3, static_cast<ClipMode>(random() % 2), {track}}});
    CHECK(run(random() % 2 == 0 ? "/" : "a").empty());
    CHECK(copy.clips().at(0).length == 3);
    check_clip("go");
}

TEST_CASE_METHOD(RoundTrip, "tracks that add up or outlast their clip are resampled") {
    lab.apply(R"({'op': 'create', 'name': 'a', 'position': [1, 1, 1]}
        {'op': 'add_clip', 'name': 'go', 'length': 1.5, 'tracks': [
            {'node': 'a', 'keys': [{'time': 0}, {'time': 2, 'position': [4, 0, 0], 'orientation': [0, 1, 0, 1]}]},
            {'node': 'a', 'keys': [{'time': 0.5}, {'time': 1, 'position': [0, 2, 0], 'orientation': [1, 0, 0, 2]}]}]})");
    CHECK(mentions(run(), "resampled"));
    check_clip("go", 5e-3);
}

TEST_CASE_METHOD(RoundTrip, "shapes become geometry of their size and one node can hold many entities") {
    const auto shape = static_cast<Shape>(GENERATE(range(0, 7)));
    const Material glass{.color = {0.5F, 0.25F, 1, 0.5F}, .metallic = 0.5F};
    const Light lamp{LightKind::spot, Color{1}, 3, 0, 90, 90};
    lab.apply({op::Create{"/", {.name = "a", .orientation = Quat{4, 1, 2, 3}, .size = Vec2{2, 1}}},
               op::Attach{"a", {.data = Mesh{shape, {8, 4, 6}, glass}}},
               op::Attach{"a", {.data = Mesh{shape, {0, 9, 0}}}},
               op::Attach{"a", {.data = Sprite{.texture = lab.library.put(tiny_png()).value()}}},
               op::Attach{"a", {.data = Camera{}}},
               op::Attach{"a", {.data = Camera{.projection = Projection::orthographic, .near = -1}}},
               op::Attach{"a", {.data = Camera{.projection = Projection::pinhole, .fx = 9, .fy = 9, .cx = 9, .cy = 9}}},
               op::Attach{"a", {.data = lamp}}, op::Attach{"a", {.data = Emitter{}}},
               op::Attach{"/", {.data = Light{.kind = LightKind::directional, .range = 2}}},
               op::RunAction{"a", action::move_by(1, {1, 0, 0})}});
    const Lines warnings = run();
    for (const char* words : {"sprites", "near plane", "pinhole", "emitters", "actions"})
        CHECK(mentions(warnings, words));
    check_drawn();
    CHECK(near(copy.entity().material.color, glass.color));
    CHECK(copy.surface().alpha_mode == AlphaMode::blend);
    CHECK(copy.entity<Camera>("a", 3).fov_y == Approx(60));
    CHECK(copy.entity<Light>("a", 4).inner_cone == Approx(90));
    CHECK(std::get<Camera>(copy.node().children().at(1).entities().at(0).data).fov_y == Approx(90));
}

TEST_CASE_METHOD(RoundTrip, "invisible nodes keep their matrices and draw nothing") {
    lab.apply(R"({'op': 'create', 'name': 'a'} {'op': 'attach', 'node': 'a', 'entity': {'type': 'mesh'}}
                 {'op': 'create', 'name': 'hidden', 'visible': false, 'position': [9, 0, 0]}
                 {'op': 'create', 'name': 'b', 'parent': 'hidden'} {'op': 'attach', 'node': 'b', 'entity': {'type': 'mesh'}})");
    CHECK(mentions(run(), "invisible"));
    check_worlds();
    check_drawn();
    CHECK_FALSE(copy.node("hidden").attributes().visible);
    CHECK(copy.node("b").entities().empty());
}

TEST_CASE_METHOD(RoundTrip, "a skin and its morphs and materials and clip survive") {
    Draft draft;
    furnish(draft);
    lab.import_model(draft);
    lab.apply("{'op': 'set', 'node': 'model', 'name': 'leg', 'skew': [20, 0], 'scale': [-1, 1, 2]}");
    CHECK(run().empty());
    check_drawn();
    CHECK(copy.surface() == lab.surface());
    CHECK(copy.geometry().morph_targets == lab.geometry().morph_targets);
    CHECK(copy.entity<Camera>("hip") == lab.entity<Camera>("hip"));
    check_clip("bend");
}

TEST_CASE_METHOD(RoundTrip, "a skin keeps its shape when its joints are apart or outside or repeated or destroyed") {
    const Geometry geometry{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}},
                            .normals = {{0, 0, 0}, {0, 0, 5}, {0, 0, 1}},
                            .tangents = std::vector<Vec4>(3, {2, 0, 0, -1}),
                            .colors = std::vector<Vec4>(3, {2, 0, 0, 1}),
                            .joints = {0, 0, 1, 3, 2, 1, 1, 1, 3, 0, 0, 0},
                            .weights = {{1, 1, 1, 0}, {3, 0, 0, 0}, {1, 0, 0, 0}},
                            .morph_targets = {{}}};
    lab.apply(R"({'op': 'create', 'name': 'a', 'position': [0, 0, 9]} {'op': 'create', 'name': 'hip', 'skew': [10, 0]}
                 {'op': 'create', 'name': 'knee', 'position': [5, 0, 0]} {'op': 'create', 'name': 'gone'})");
    Mat4 bind{1};
    bind[3].y = 2;
    const Mesh mesh{
        .size = {2, 3, 1},
        .geometry = lab.library.put(encode(geometry).value()).value(),
        .joints = {lab.node("hip").id(), lab.node("knee").id(), lab.node("knee").id(), lab.node("gone").id()},
        .inverse_binds = lab.library.put(encode(Matrices{std::vector(4, bind)}).value()).value()};
    lab.apply({op::Attach{"a", {.data = mesh}}, op::Destroy{"gone"}});
    const bool whole = GENERATE(true, false);
    CHECK(mentions(run(whole ? "/" : "a"), "joints outside") == !whole);
    check_drawn();
    check_worlds();
}

TEST_CASE_METHOD(RoundTrip, "instances stay instances unless one of them shears") {
    const bool sheared = GENERATE(true, false);
    const Matrices instances{{Mat4{1}, Mat4{0, 2, 0, 0, 1, sheared ? 1 : 0, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1}}};
    const Mesh mesh{.size = {1, 2, 3}, .instances = lab.library.put(encode(instances).value()).value()};
    lab.apply({op::Create{"/", {.name = "a", .position = Vec3{1, 0, 0}}}, op::Attach{"a", {.data = mesh}}});
    CHECK(mentions(run(), "instances") == sheared);
    CHECK(copy.node().children().empty() == !sheared);
    check_drawn();
}

TEST_CASE_METHOD(RoundTrip, "an export that is too large or not finite is refused") {
    lab.apply(
        "{'op': 'create', 'name': 'a'} {'op': 'attach', 'node': 'a', 'entity': {'type': 'mesh', 'shape': 'sphere'}}");
    CHECK(lab.try_export("/", 1000).error().code == Errc::limit_exceeded);
    lab.apply(
        "{'op': 'set', 'node': 'a', 'scale': [1e38, 1, 1], 'pre_matrix': [1e38,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]}");
    CHECK_THAT(lab.try_export().error().message, Catch::Contains(R"(("a"))"));
}

TEST_CASE_METHOD(RoundTrip, "an export refuses tracks that would take too long to add up") {
    op::AddClip clip{.name = "crowded"};
    for (int track = 1; track <= 7000; ++track) {
        clip.tracks.push_back({.node = "a", .keys = {{.time = 1.0 * track, .position = Vec3{1}}}});
    }
    lab.apply({op::Create{"/", {.name = "a"}}, std::move(clip)});
    const Error error = lab.try_export().error();
    CHECK(error.code == Errc::limit_exceeded);
    CHECK_THAT(error.message, Catch::Contains("sampled from the tracks"));
}

}  // namespace
}  // namespace diorama::server::gltf
