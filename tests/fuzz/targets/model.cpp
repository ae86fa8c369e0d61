// A glTF model, imported, played, measured, exported and imported again.
#include "protocol/model_file/model_file.hpp"
#include "tests/fuzz/targets/checks.hpp"
#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/target.hpp"
#include "tests/unit/gltf/fixtures.hpp"

namespace diorama::fuzz {
namespace {

namespace gltf = server::gltf;

/// Without it, the two pieces are the chunks of a .glb. With it, they are a file and its side file.
enum ModelOption : std::uint8_t { file_and_side_file = 1 };

void use_imported(gltf::Lab& lab) {
    for (const server::Clip& clip : lab.clips()) lab.apply(Batch{op::Play{clip.id}});
    lab.tick(0.4);
    lab.tick(3);
    const auto written = lab.try_export();
    if (accepted(written)) gltf::Lab{}.try_import(written->glb).value();
}

bool run_model(const Input& input) {
    if (input.pieces.empty()) return false;
    const Bytes& first = input.pieces.front();
    const Bytes& second = input.pieces.back();
    const Bytes file = input.has(file_and_side_file) ? first : protocol::join_glb({text_of(first), second});
    accepted(protocol::side_file_uris(file));

    gltf::Lab lab;
    // Far below the daemon's, so that the fuzzer's limit on memory shows whatever is allocated and not counted.
    const gltf::ReadOptions options{.load = [&](std::string_view) { return Result<Bytes>{second}; },
                                    .decoded_bytes_max = 2 * limits::mebibyte};
    if (!accepted(lab.try_import(file, options))) {
        require(lab.tree().size() == 0, "a refused model changes nothing");
        return false;
    }
    use_imported(lab);
    return true;
}

Input in_chunks(const Bytes& glb) {
    const protocol::ModelParts parts = protocol::split_model(glb).value();
    return {0, {to_bytes(parts.json), to_bytes(parts.binary)}};
}

std::vector<Input> model_seeds() {
    gltf::Draft plain;
    gltf::Draft furnished;
    gltf::furnish(furnished);
    gltf::Draft sparse;
    sparse.accessor<std::uint8_t>("SCALAR", 5121, {1})
        .floats("VEC3", {5, 5, 5})
        .set("/accessors/0/sparse",
             "{'count': 1, 'indices': {'bufferView': 1, 'componentType': 5121}, 'values': {'bufferView': 2}}")
        .set("/bufferViews/0/byteStride", "12")
        .set("/meshes/0/primitives/0/mode", "5")
        .set("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes", "{'TRANSLATION': 2, 'SCALE': 2}");
    std::vector<Input> seeds{in_chunks(furnished.glb()),
                             in_chunks(sparse.glb()),
                             {file_and_side_file, {plain.glb()}},
                             {file_and_side_file, {to_bytes(plain.gltf())}},
                             {file_and_side_file, {to_bytes(plain.gltf("a%20b.bin")), plain.binary}}};
    for (const bool edgebreaker : {false, true}) {
        gltf::Draft compressed;
        gltf::compress(compressed, gltf::draco_square(edgebreaker));
        seeds.push_back(in_chunks(compressed.glb()));
    }
    for (const auto& episode : episodes()) {
        gltf::Lab lab;
        lab.apply(furniture());
        lab.apply(episode.front());
        seeds.push_back(in_chunks(lab.try_export()->glb));
    }
    return seeds;
}

}  // namespace

Target model_target() { return {"model", Syntax::json, run_model, model_seeds}; }

}  // namespace diorama::fuzz
