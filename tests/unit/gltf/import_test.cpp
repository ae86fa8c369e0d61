// Each feature of glTF, from a model that the test writes.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/unit/gltf/fixtures.hpp"

namespace diorama::server::gltf {
namespace {

using Corners = std::vector<std::uint32_t>;

TEST_CASE("a model arrives as one revision under a new group with its names and extras") {
    Draft draft;
    draft.set("/nodes/0/children", "[2, 1]")
        .set("/nodes/0/extras", "{'big': 9007199254740993, 'list': [null, {}, []]}")
        .set("/nodes/1", "{'name': '❤/b', 'translation': [1, 2, 3], 'extras': 7}")
        .set("/nodes/2", "{'name': 'c', 'extensions': {'KHR_node_visibility': {'visible': false}}}")
        .set("/scenes/0/extras", "{'units': 'm'}");
    Lab lab;
    lab.apply("{'op': 'create', 'name': 'shelf', 'position': [10, 0, 0]}");
    CHECK(lab.try_import(draft.glb(), {"box.glb", "shelf"}).value().empty());

    CHECK(lab.tree().revision() == Revision{2});
    CHECK(lab.node().path() == "/shelf/box.glb/a");
    CHECK(lab.node().children().at(1).name() == "❤/b");
    CHECK(lab.node("❤/b").world_position() == Vec3{11, 2, 3});
    CHECK(lab.node().metadata().find("big") == "9007199254740993");
    CHECK(lab.node().metadata().find("list") == "[null,{},[]]");
    CHECK(lab.node("❤/b").metadata().find("extras") == "7");
    CHECK(lab.node("box.glb").metadata().find("units") == R"("m")");
    CHECK_FALSE(lab.node("c").attributes().visible);
}

TEST_CASE("the default scene is imported or else the first or else none") {
    Draft draft;
    draft.set("/nodes/1", "{'name': 'b'}").set("/scenes/1", "{'nodes': [1]}");
    const auto last_name = [&] {
        Lab lab;
        lab.import_model(draft);
        return lab.tree().nodes().back().name();
    };
    CHECK(last_name() == "a");
    draft.set("/scene", "1");
    CHECK(last_name() == "b");
    draft.set("/scene", "null").set("/scenes", "null");
    CHECK(last_name() == "model");
    CHECK(mentions(Lab{}.import_model(draft), "no scene"));
}

TEST_CASE("a gltf may have a byte order mark and a buffer inside it or beside it") {
    const Draft draft;
    Lab lab;
    CHECK(lab.try_import(bytes_of("\xEF\xBB\xBF\r\n" + draft.gltf())));
    const auto load = [&](std::string_view uri) {
        return uri == "a+b%20c.bin" ? draft.binary : missing_side_file(uri);
    };
    CHECK(lab.try_import(bytes_of(draft.gltf("a+b%20c.bin")), {.load = load}));
    CHECK(lab.drawn().triangles == 2);
}

TEST_CASE("the matrix of a node is kept whether it mirrors or flattens or shears") {
    const auto [numbers, sheared] = GENERATE(table<Floats, bool>({{{0, 2, 0, -3, 0, 0, 0, 0, 4}, false},
                                                                  {{0, 2, 0, 3, 0, 0, 0, 0, 4}, false},
                                                                  {{0, 0, 0, 0, 0, 2, 0, 0, 0}, false},
                                                                  {{0, 0, 0, 0, 0, 0, 0, 0, 0}, false},
                                                                  {{1, 0, 0, 0.5, -1, 0, 0, 0.25, 2}, true},
                                                                  {{1, 1, 0, 2, 2, 0, 0, 0, 1}, true}}));
    Mat4 matrix{1};
    for (int at = 0; at < 9; ++at) matrix[at / 3][at % 3] = numbers[at];
    matrix[3] = {5, 6, 7, 1};
    Lab lab;
    lab.import_model(Draft{}.set("/nodes/0/matrix", fmt::format("[{}]", fmt::join(std::span{&matrix[0][0], 16}, ","))));
    CHECK(difference(lab.node().world(), matrix) < 1e-6);
    CHECK(lab.node().attributes().pre_matrix.has_value() == sheared);
}

TEST_CASE("a plain mirror reads as it was written") {
    Lab lab;
    lab.import_model(Draft{}.set("/nodes/0/matrix", "[1,0,0,0, 0,-2,0,0, 0,0,3,0, 4,5,6,1]"));
    CHECK(lab.node().pose() == Pose{{4, 5, 6}, no_rotation, {1, -2, 3}});
}

TEST_CASE("strips and fans and loops become lists with their winding and their degenerate triangles") {
    const auto [mode, topology, corners] =
        GENERATE(table<int, Topology, Corners>({{0, Topology::points, {0, 1, 2, 2, 1}},
                                                {1, Topology::lines, {0, 1, 2, 2}},
                                                {2, Topology::lines, {0, 1, 1, 2, 2, 2, 2, 1, 1, 0}},
                                                {3, Topology::lines, {0, 1, 1, 2, 2, 2, 2, 1}},
                                                {4, Topology::triangles, {0, 1, 2}},
                                                {5, Topology::triangles, {0, 1, 2, 1, 2, 2, 2, 2, 1}},
                                                {6, Topology::triangles, {1, 2, 0, 2, 2, 0, 2, 1, 0}}}));
    Lab lab;
    lab.import_model(Draft{}
                         .accessor<std::uint8_t>("SCALAR", 5121, {0, 1, 2, 2, 1})
                         .set("/meshes/0/primitives/0/indices", "1")
                         .set("/meshes/0/primitives/0/mode", std::to_string(mode)));
    CHECK(lab.geometry().topology == topology);
    CHECK(lab.geometry().indices == corners);
}

TEST_CASE("interleaved and quantised accessors are decoded") {
    Draft draft;
    draft.accessor<std::int16_t>("VEC3", 5122, {1, 2, -3, 0, 32767, -32768, 4, 5, 6, 0, 0, 32767, 7, 8, 9, 0, 0, 0})
        .accessor<std::uint8_t>("VEC3", 5121, {255, 0, 51, 0, 0, 0, 0, 0, 0})
        .set("/bufferViews/1/byteStride", "12")
        .set("/accessors/1/count", "3")
        .set("/accessors/2/normalized", "true")
        .set(
            "/accessors/3",
            "{'bufferView': 1, 'byteOffset': 8, 'componentType': 5122, 'normalized': true, 'type': 'VEC2', 'count': 3}")
        .set("/extensionsRequired", "['KHR_mesh_quantization']")
        .set("/meshes/0/primitives/0/attributes", "{'POSITION': 1, 'COLOR_0': 2, 'TEXCOORD_0': 3, '_HEAT': 0}");
    Lab lab;
    CHECK(mentions(lab.import_model(draft), "_HEAT"));
    CHECK(lab.geometry().positions == std::vector<Vec3>{{1, 2, -3}, {4, 5, 6}, {7, 8, 9}});
    CHECK(lab.geometry().uv0 == std::vector<Vec2>{{1, -1}, {0, 1}, {0, 0}});
    CHECK(lab.geometry().colors.at(0) == Vec4{1, 0, 0.2F, 1});
}

TEST_CASE("a sparse accessor changes its view or else zeros") {
    const bool has_view = GENERATE(true, false);
    Draft draft;
    draft.accessor<std::uint8_t>("SCALAR", 5121, {2})
        .floats("VEC3", {7, 8, 9})
        .set("/accessors/0/bufferView", has_view ? "0" : "null")
        .set("/accessors/0/sparse",
             "{'count': 1, 'indices': {'bufferView': 1, 'componentType': 5121}, 'values': {'bufferView': 2}}");
    Lab lab;
    lab.import_model(draft);
    CHECK(lab.geometry().positions == std::vector<Vec3>{{0, 0, 0}, {has_view ? 1 : 0, 0, 0}, {7, 8, 9}});
}

TEST_CASE("both of the Draco encodings are decoded") {
    Draft draft;
    compress(draft, draco_square(GENERATE(true, false)));
    Lab lab;
    lab.import_model(draft);
    CHECK(lab.drawn().triangles == 2);
    CHECK(near(lab.drawn().bounds.max, {1, 1, 0}));
    CHECK(lab.geometry().colors == std::vector<Vec4>(4, {1, 0.2F, 0, 1}));
}

TEST_CASE("a material and its textures arrive with colours in sRGB") {
    Draft draft;
    furnish(draft);
    Lab lab;
    CHECK(lab.import_model(draft).empty());
    const Material material = lab.entity().material;
    CHECK(near(material.color, {128 / 255.0F, 0, 1}));
    CHECK(material == Material{{Vec3{material.color}, 0.5F}, true, 0.25F, 1, material.surface});

    const Texture plain{asset_id(tiny_png()), 0, Wrap::clamp, Wrap::mirror, Filter::nearest, Filter::linear,
                        Mipmaps::nearest};
    Texture moved = plain;
    moved.uv_set = 1;
    moved.offset = {0.5F, 0};
    moved.rotation = 90;
    moved.scale = {2, 3};
    CHECK(lab.surface() ==
          Surface{"skin", moved, {}, plain, 2, plain, 0.5F, {}, {1, 0.5F, 0}, 4, AlphaMode::mask, 0.25F, true});
}

TEST_CASE("cameras and lights keep their numbers in our units") {
    Draft draft;
    furnish(draft);
    draft.set("/cameras/1", "{'type': 'orthographic', 'orthographic': {'xmag': 9, 'ymag': 3, 'znear': 0, 'zfar': 7}}")
        .set("/nodes/0/camera", "1");
    Lab lab;
    lab.import_model(draft);
    CHECK(lab.entity<Camera>("hip").fov_y == Approx(57.29578));
    CHECK(lab.entity<Camera>("hip").far == endless_far);
    CHECK(lab.entity<Camera>("a", 1) ==
          Camera{.projection = Projection::orthographic, .height = 6, .near = 0, .far = 7});
    const auto light = lab.entity<Light>("knee");
    CHECK(near(light.color, {1, 128 / 255.0F, 0}));
    CHECK(light.inner_cone == Approx(28.64789));
    CHECK(light == Light{LightKind::spot, light.color, 40, 9, light.inner_cone, 90});
}

TEST_CASE("each import of a model has its own joints and its own clip which is not playing") {
    Draft draft;
    furnish(draft);
    Lab lab;
    lab.try_import(draft.glb(), {"one"}).value();
    const auto assets = lab.library.totals().assets;
    lab.try_import(draft.glb(), {"two"}).value();
    CHECK(lab.library.totals().assets == assets);
    CHECK(lab.entity("/two/a").joints == std::vector{lab.node("/two/hip").id(), lab.node("/two/hip/knee").id()});
    lab.tick(1);
    CHECK(near(lab.drawn().bounds.max, {2, 1, 0}));

    lab.apply("{'op': 'play', 'clip': 'bend', 'node': 'two'}");
    lab.tick(1.5);
    CHECK(lab.node("/one/hip/knee").pose().position == Vec3{0, 1, 0});
    CHECK(lab.entity("/two/a").morph_weights == Floats{0.75});
    CHECK(near(lab.drawn().bounds.max, {2.5, 4, 0}));
}

TEST_CASE("joints outside the scene are imported with it") {
    Draft draft;
    furnish(draft);
    Lab lab;
    CHECK(mentions(lab.import_model(draft.set("/scenes/0/nodes", "[0]")), "joints"));
    CHECK(lab.entity().joints.at(1) == lab.node("/model/hip/knee").id());
}

TEST_CASE("of eight joints on a vertex the heaviest four are kept") {
    Draft draft;
    draft.accessor<std::uint8_t>("VEC4", 5121, {0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0})
        .floats("VEC4", {0.1, 0.02, 0.03, 0.2, 0, 0, 0, 0, 0, 0, 0, 0})
        .accessor<std::uint8_t>("VEC4", 5121, {4, 5, 6, 7, 0, 0, 0, 0, 0, 0, 0, 0})
        .floats("VEC4", {0.3, 0.35, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0})
        .set("/meshes/0/primitives/0/attributes",
             "{'POSITION': 0, 'JOINTS_0': 1, 'WEIGHTS_0': 2, 'JOINTS_1': 3, 'WEIGHTS_1': 4}");
    Lab lab;
    CHECK(mentions(lab.import_model(draft), "heaviest"));
    CHECK(lab.geometry().joints == std::vector<std::uint16_t>{5, 4, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("clips get unique names and keep their interpolation") {
    Draft draft;
    draft.floats("SCALAR", {0, 2})
        .floats("VEC3", {0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0})
        .floats("SCALAR", {0, 1, 1});
    const auto animation = [&](const char* name, const char* sampler) {
        draft.set("/animations/-", fmt::format("{{'name': '{}', 'samplers': [{}], 'channels': [{{'sampler': 0, "
                                               "'target': {{'node': 0, 'path': 'translation'}}}}]}}",
                                               name, sampler));
    };
    draft.set("/animations", "[]");
    animation("go", "{'input': 1, 'output': 2, 'interpolation': 'CUBICSPLINE'}");
    animation("go", "{'input': 3, 'output': 0, 'interpolation': 'STEP'}");
    animation("", "{'input': 3, 'output': 0}");
    Lab lab;
    lab.import_model(draft);
    const auto clips = lab.clips();
    REQUIRE(clips.size() == 3);
    CHECK(Lines{clips[0].name, clips[1].name, clips[2].name} == Lines{"go", "go 2", "animation 2"});
    CHECK(clips[1].tracks.at(0).interpolation == Interpolation::step);
    lab.apply("{'op': 'play', 'clip': 'go'}");
    lab.tick(1);
    CHECK(near(lab.node().pose().position, {1, 4, 0}));
}

TEST_CASE("instances are drawn in the space of their node") {
    Draft draft;
    draft.floats("VEC3", {0, 0, 0, 5, 0, 0})
        .accessor<std::int8_t>("VEC4", 5120, {0, 0, 0, 127, 0, 0, 127, 0})
        .floats("VEC3", {1, 1, 1, 2, 3, 1})
        .set("/accessors/2/normalized", "true")
        .set("/nodes/0/translation", "[0, 0, 1]")
        .set("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes", "{'TRANSLATION': 1, 'ROTATION': 2, 'SCALE': 3}");
    Lab lab;
    lab.import_model(draft);
    CHECK(lab.drawn().triangles == 2);
    CHECK(near(lab.drawn().bounds.min, {0, -3, 1}));
    CHECK(near(lab.drawn().bounds.max, {5, 1, 1}));
}

TEST_CASE("a mesh with more primitives than a node can hold spreads over children") {
    const Lines primitives(1200, "{'attributes': {'POSITION': 0}}");
    Lab lab;
    lab.import_model(Draft{}.set("/meshes/0/primitives", fmt::format("[{}]", fmt::join(primitives, ","))));
    CHECK(lab.drawn().triangles == 1200);
}

TEST_CASE("an unknown extension is a warning unless the model requires it") {
    Draft draft;
    Lab lab;
    const auto warnings =
        lab.import_model(draft.set("/extensionsUsed", "['KHR_materials_sheen', 'KHR_materials_unlit']"));
    CHECK(warnings.size() == 1);
    CHECK(mentions(warnings, "KHR_materials_sheen"));
    const Error error = lab.try_import(draft.set("/extensionsRequired", "['KHR_texture_basisu']").glb()).error();
    CHECK(error.code == Errc::unsupported);
    CHECK_THAT(error.message, Catch::Contains("KHR_texture_basisu"));
}

TEST_CASE("a chain of 100000 nodes is imported and exported") {
    constexpr int depth = 100'000;
    std::string text = R"({"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[)";
    for (int child = 1; child < depth; ++child)
        text += fmt::format(R"({{"translation":[1,0,0],"children":[{}]}},)", child);
    Lab lab;
    lab.try_import(bytes_of(text + R"({"name":"a"}]})")).value();
    Lab copy;
    copy.try_import(lab.try_export()->glb).value();
    CHECK(copy.tree().size() == depth + 2);
    CHECK(copy.node().world_position().x == depth - 1);
}

}  // namespace
}  // namespace diorama::server::gltf
