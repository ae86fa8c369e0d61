// Broken and hostile models.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>

#include "tests/unit/gltf/fixtures.hpp"

namespace diorama::server::gltf {
namespace {

Error refusal_of(const Bytes& file, const ReadOptions& options = {}) {
    Lab lab;
    const auto outcome = lab.try_import(file, options);
    REQUIRE_FALSE(outcome);
    CHECK(lab.tree().size() == 0);
    CHECK(lab.library.totals().assets == 0);
    return outcome.error();
}

TEST_CASE("a wrong value is refused with its place in the model") {
    struct Fault {
        const char* pointer;
        const char* json;
        const char* place;
        Errc code = Errc::invalid_argument;
    };
    const std::vector<Fault> faults{
        {"/asset", "null", "asset"},
        {"/asset/version", "'1.0'", "asset.version", Errc::unsupported},
        {"/scene", "1", "scene"},
        {"/scenes/0/nodes", "[0, 0]", "scenes[0].nodes[1]"},
        {"/scenes/0/nodes", "[2]", "scenes[0].nodes[0]"},
        {"/nodes", "{}", "nodes"},
        {"/nodes/2/children", "[1]", "nodes[2]", Errc::cycle},
        {"/nodes/3", "{'children': [3]}", "nodes[3]", Errc::cycle},
        {"/nodes/0/children", "[2]", "nodes[1].children[0]"},
        {"/nodes/0/children", "[3]", "nodes[0].children[0]"},
        {"/nodes/0/mesh", "1", "nodes[0].mesh"},
        {"/nodes/0/mesh", "-1", "nodes[0].mesh"},
        {"/nodes/0/mesh", "4294967296", "nodes[0].mesh"},
        {"/nodes/0/mesh", "'0'", "nodes[0].mesh"},
        {"/nodes/0/weights", "[1, 2]", "nodes[0].weights"},
        {"/nodes/0/rotation", "[0, 0, 0, 0]", "nodes[0].rotation"},
        {"/nodes/0/scale", "[1, 1]", "nodes[0].scale"},
        {"/nodes/0/translation", "[0, 1e39, 0]", "nodes[0].translation[1]"},
        {"/nodes/1/matrix/3", "2", "nodes[1].matrix"},
        {"/nodes/2/extensions/KHR_lights_punctual/light", "1", "nodes[2].extensions.KHR_lights_punctual.light"},
        {"/buffers/0/byteLength", "100000", "buffers[0].byteLength"},
        {"/buffers/0/uri", "'data:;base64,*'", "buffers[0].uri"},
        {"/buffers/0/uri", "'../other.bin'", "buffers[0].uri", Errc::not_found},
        {"/bufferViews/0/buffer", "1", "bufferViews[0].buffer"},
        {"/bufferViews/0/byteOffset", "4294967295", "bufferViews[0]"},
        {"/bufferViews/0/byteStride", "4", "bufferViews[0].byteStride"},
        {"/bufferViews/0/byteStride", "16", "accessors[0]"},
        {"/accessors/3/count", "4", "accessors[3]"},
        {"/accessors/0/count", "4294967295", "accessors[0]"},
        {"/accessors/0/count", "0", "accessors[0].count"},
        {"/accessors/0/count", "null", "accessors[0].count"},
        {"/accessors/0/byteOffset", "1", "accessors[0]"},
        {"/accessors/0/type", "'VEC2'", "accessors[0].type"},
        {"/accessors/0/componentType", "5130", "accessors[0].componentType"},
        {"/accessors/0", "{'type': 'VEC3', 'componentType': 5126, 'count': 4e9}", "accessors[0]", Errc::limit_exceeded},
        {"/accessors/0/sparse", "{'count': 4}", "accessors[0].sparse.count"},
        {"/accessors/0/sparse",
         "{'count': 1, 'values': {'bufferView': 0}, 'indices': {'bufferView': 3, 'byteOffset': 9, 'componentType': "
         "5121}}",
         "accessors[0].sparse.indices"},
        {"/accessors/1/count", "2", "meshes[0].primitives[0].attributes.NORMAL"},
        {"/accessors/10/componentType", "5122", "accessors[10].componentType"},
        {"/accessors/10/bufferView", "3", "meshes[0].primitives[0].indices"},
        {"/accessors/6/count", "1", "skins[0].inverseBindMatrices"},
        {"/meshes/0/primitives/0/mode", "7", "meshes[0].primitives[0].mode"},
        {"/meshes/0/primitives/0/attributes", "null", "meshes[0].primitives[0].attributes"},
        {"/meshes/0/primitives/0/attributes/WEIGHTS_0", "null", "meshes[0].primitives[0].attributes"},
        {"/meshes/0/primitives/0/targets/0/POSITION", "8", "meshes[0].primitives[0].targets[0].POSITION"},
        {"/skins/0/joints", "[1]", "skins[0].joints"},
        {"/skins/0/joints", "[1, 3]", "skins[0].joints[1]"},
        {"/images/0/bufferView", "0", "images[0]"},
        {"/textures/0/source", "1", "textures[0].source"},
        {"/samplers/0/wrapS", "1", "samplers[0].wrapS"},
        {"/materials/0/alphaMode", "'FOG'", "materials[0].alphaMode"},
        {"/cameras/0/perspective/znear", "0", "cameras[0]"},
        {"/animations/0/channels/0/sampler", "2", "animations[0].channels[0].sampler"},
        {"/animations/0/samplers/0/output", "0", "animations[0].samplers[0].output"},
        {"/accessors/7/bufferView", "4", "accessors[7]"},
    };
    for (const auto& [pointer, json, place, code] : faults) {
        CAPTURE(pointer, json);
        Draft draft;
        furnish(draft);
        const Error error = refusal_of(draft.set(pointer, json).glb());
        CAPTURE(error.message);
        CHECK(error.field == place);
        CHECK(error.code == code);
    }
}

TEST_CASE("a vertex that is not finite is refused") {
    Draft draft;
    draft.floats("VEC3", {0, 0, 0, 0, NAN, 0, 0, 0, 0}).set("/meshes/0/primitives/0/attributes/POSITION", "1");
    CHECK(refusal_of(draft.glb()).message == "accessors[1]: element 1 is not finite");
}

TEST_CASE("a file that is cut short or is not glTF is refused") {
    const Bytes whole = Draft{}.glb();
    for (Bytes cut = whole; !cut.empty();) {
        cut.pop_back();
        CHECK(read_model(cut, {}).error().code == Errc::malformed);
    }
    Bytes overlong = whole;
    overlong[15] = 0xFF;
    CHECK(refusal_of(overlong).code == Errc::malformed);
    CHECK(refusal_of(bytes_of("solid cube")).code == Errc::malformed);
    CHECK(refusal_of(bytes_of(R"({"extras":)" + std::string(200'000, '['))).code == Errc::limit_exceeded);
}

TEST_CASE("an accessor counts against the limit each time that it is decoded") {
    Draft draft;
    draft.set("/accessors/0", "{'type': 'VEC3', 'componentType': 5126, 'count': 3000}");
    const ReadOptions tight{.decoded_bytes_max = 100'000};
    CHECK(read_model(draft.glb(), tight));
    draft.set("/meshes/0/primitives/0/targets", "[{'POSITION': 0}, {'POSITION': 0}]");
    const Error error = refusal_of(draft.glb(), tight);
    CHECK(error.code == Errc::limit_exceeded);
    CHECK(error.field == "accessors[0]");
}

TEST_CASE("a model's different images count against its limit of pixels before any is decoded") {
    // The header of a PNG of 8192 by 8192 pixels, with its checksum, and none of the pixels.
    const Bytes header{0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A, 0x00, 0x00, 0x00,
                       0x0D, 0x49, 0x48, 0x44, 0x52, 0x00, 0x00, 0x20, 0x00, 0x00, 0x00,
                       0x20, 0x00, 0x01, 0x00, 0x00, 0x00, 0x00, 0x5A, 0xD1, 0xF7, 0xF4};
    const auto refusal_with = [&](int entries, int different) {
        Draft draft;
        for (int index = 0; index < entries; ++index) {
            Bytes png = header;
            png.push_back(static_cast<std::uint8_t>(index % different));
            draft.view(png)
                .set(fmt::format("/images/{}/bufferView", index), std::to_string(index + 1))
                .set(fmt::format("/textures/{}/source", index), std::to_string(index))
                .set(fmt::format("/materials/{}/emissiveTexture/index", index), std::to_string(index))
                .set(fmt::format("/meshes/0/primitives/{}/material", index), std::to_string(index))
                .set(fmt::format("/meshes/0/primitives/{}/attributes/POSITION", index), "0");
        }
        return refusal_of(draft.glb());
    };
    const Error over = refusal_with(65, 65);
    CHECK(over.code == Errc::limit_exceeded);
    CHECK(over.field == "images[64]");

    const Error within = refusal_with(65, 64);
    CHECK(within.code == Errc::malformed);
    CHECK(within.field == "images[0]");
}

TEST_CASE("a Draco stream that claims too many faces is refused before it is decoded") {
    const bool edgebreaker = GENERATE(true, false);
    Bytes stream = draco_square(edgebreaker);
    stream.insert(stream.begin() + (edgebreaker ? 13 : 11), {0xFF, 0xFF, 0xFF, 0xFF});
    Draft draft;
    compress(draft, stream);
    const Error error = refusal_of(draft.glb());
    CHECK(error.code == Errc::limit_exceeded);
    CHECK(error.field == "meshes[0].primitives[0].extensions.KHR_draco_mesh_compression");
}

TEST_CASE("a Draco stream that claims too many vertices is refused before it is decoded") {
    const bool edgebreaker = GENERATE(true, false);
    Bytes stream = draco_square(edgebreaker);
    stream.insert(stream.begin() + 12, {0xFF, 0xFF, 0xFF, 0xFF});
    Draft draft;
    compress(draft, stream);
    CHECK(refusal_of(draft.glb()).code == Errc::limit_exceeded);
}

TEST_CASE("a mutated model is refused by the reader or else can be applied and measured and exported") {
    const Lines values{"null",       "0",    "1",  "2",      "3",  "7",  "-1",  "0.5", "1e30",
                       "4294967295", "true", "''", "'VEC4'", "[]", "{}", "[0]", "5121"};
    std::mt19937 random{5};
    Draft whole;
    furnish(whole);
    const Lines pointers = whole.pointers();
    int accepted = 0;
    for (int round = 0; round < 1000; ++round) {
        Draft draft;
        furnish(draft);
        const auto& pointer = pointers[random() % pointers.size()];
        const auto& value = values[random() % values.size()];
        if (round % 2 == 0) draft.binary[random() % draft.binary.size()] = random() % 256;
        const Bytes file = draft.set(pointer, value).glb();
        CAPTURE(round, pointer, value);
        if (!read_model(file, {})) continue;
        ++accepted;
        Lab lab;
        Lab copy;
        lab.try_import(file).value();
        lab.copy_to(copy);
        CHECK(copy.drawn().triangles == lab.drawn().triangles);
    }
    CHECK(accepted > 100);
    CHECK(accepted < 900);
}

TEST_CASE("a mutated Draco stream is refused or else gives valid geometry") {
    const Bytes whole = draco_square(GENERATE(true, false));
    std::mt19937 random{6};
    int refused = 0;
    for (int round = 0; round < 500; ++round) {
        Bytes stream = whole;
        stream[random() % stream.size()] = random() % 256;
        Draft draft;
        compress(draft, stream);
        auto model = read_model(draft.glb(), {.decoded_bytes_max = limits::mebibyte});
        if (model) CHECK(AssetLibrary{}.put_all(std::move(model->assets)));
        refused += model ? 0 : 1;
    }
    CHECK(refused > 50);
}

}  // namespace
}  // namespace diorama::server::gltf
