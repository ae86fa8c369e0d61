// Assets, as they are uploaded or spelled in JSON, and then used by a mesh that is measured and picked.
#include <turbojpeg.h>

#include "protocol/codec/json_assets.hpp"
#include "server/spatial/queries.hpp"
#include "tests/fuzz/targets/checks.hpp"
#include "tests/fuzz/targets/target.hpp"
#include "tests/unit/assets/samples.hpp"

namespace diorama::fuzz {
namespace {

/// Larger ones are allowed, and are only slow.
constexpr std::uint64_t decoded_pixels_max = 1 << 16;

/// A piece that begins with a brace is JSON, of whichever kind will take it.
Result<Bytes> asset_in(const Bytes& piece) {
    const std::string_view text = text_of(piece);
    if (!text.starts_with('{')) return piece;
    if (const auto surface = protocol::parse_surface(text); accepted(surface)) return encode(*surface);
    if (const auto matrices = protocol::parse_matrices(text); accepted(matrices)) return encode(*matrices);
    DIORAMA_LET(geometry, protocol::parse_geometry(text));
    return encode(geometry);
}

template <class Asset>
void check_survives(const Bytes& bytes, Result<Asset> (*decode)(std::span<const std::uint8_t>)) {
    const Asset asset = decode(bytes).value();
    require(decode(encode(asset).value()).value() == asset, "an asset survives its encoding");
}

Status check_image(const Bytes& bytes) {
    DIORAMA_LET(size, server::image_size(bytes));
    const std::uint64_t pixels = std::uint64_t{size.width} * size.height;
    if (pixels > decoded_pixels_max) return Error{Errc::limit_exceeded, "the image is too large to fuzz"};
    DIORAMA_LET(image, server::decode_image(bytes));
    require(image.pixels.size() == 4 * pixels, "an image has the size that its header gives");
    return {};
}

Status add_asset(server::AssetLibrary& library, const Bytes& piece, Mesh& mesh) {
    DIORAMA_LET(bytes, asset_in(piece));
    const AssetKind kind = kind_of(bytes);
    if (kind == AssetKind::image) DIORAMA_TRY(check_image(bytes));
    DIORAMA_LET(id, library.put(bytes));
    if (kind == AssetKind::geometry) {
        check_survives(bytes, decode_geometry);
        mesh.geometry = id;
        mesh.morph_weights.assign(library.geometry(id).value()->morph_targets.size(), 0.5F);
        mesh.joints.assign(library.info(id).value_or(server::AssetInfo{}).count, NodeId{1});
    } else if (kind == AssetKind::surface) {
        check_survives(bytes, decode_surface);
        mesh.material.surface = id;
    } else if (kind == AssetKind::matrices) {
        check_survives(bytes, decode_matrices);
        (mesh.joints.empty() ? mesh.instances : mesh.inverse_binds) = id;
    }
    return {};
}

Status use_mesh(server::AssetLibrary& library, const Mesh& mesh) {
    server::Authority scene;
    scene.check_assets_with([&](const Entity& entity, const server::Rights&) { return library.check(entity); });
    scene.start(server::Authority::Keeping::nothing);
    DIORAMA_TRY(scene.apply({op::Create{}, op::Attach{NodeId{1}, {.data = mesh}}}));
    const protocol::SceneState state = scene.scene().pin();
    // With many rays, it builds a tree of boxes.
    const std::vector rays(40, Ray{{0.2F, 0.2F, 5}});
    DIORAMA_TRY(server::cast_rays(library, state, rays));
    DIORAMA_TRY(server::nodes_touching(library, state, {Vec3{0}, Vec3{0.5F}}));
    DIORAMA_TRY(server::measure(library, state));
    return {};
}

bool run_asset(const Input& input) {
    server::AssetLibrary library;
    Mesh mesh;
    bool all_accepted = true;
    for (const Bytes& piece : input.pieces) all_accepted &= accepted(add_asset(library, piece, mesh));
    return accepted(use_mesh(library, mesh)) && all_accepted;
}

Bytes noisy_jpeg(int flags) {
    constexpr int side = 8;
    const std::unique_ptr<void, decltype(&tjDestroy)> writer{tjInitCompress(), tjDestroy};
    unsigned long size = tjBufSize(side, side, TJSAMP_420);
    Bytes file(size);
    unsigned char* start = file.data();
    tjCompress2(writer.get(), testing::noise(std::size_t{4} * side * side).data(), side, 0, side, TJPF_RGBA, &start,
                &size, TJSAMP_420, 50, flags | TJFLAG_NOREALLOC);
    file.resize(size);
    return file;
}

std::vector<Input> asset_seeds() {
    Geometry skinned = testing::triangle();
    skinned.normals = skinned.positions;
    skinned.tangents = skinned.colors = skinned.weights = std::vector(3, Vec4{1});
    skinned.uv0 = skinned.uv1 = std::vector(3, Vec2{0.5F});
    skinned.joints.assign(12, 0);
    skinned.indices = {0, 1, 2, 2, 1, 0};
    skinned.morph_targets = {{.positions = skinned.positions, .normals = skinned.positions}};
    const Bytes matrices = encode(Matrices{{testing::moved_by({0, 0, 1})}}).value();
    const Bytes png = testing::png_of(2, 2, testing::noise(16));
    const auto json = [](std::string_view text) { return to_bytes(text); };
    return {{0, {encode(skinned).value(), matrices}},
            {0, {png, encode(testing::textured(asset_id(png))).value(), encode(testing::triangle()).value(), matrices}},
            {0, {noisy_jpeg(0)}},
            {0, {noisy_jpeg(TJFLAG_PROGRESSIVE)}},
            {0,
             {json(R"({"topology": "lines", "positions": [[0, 0, 0], [1, 1, 1]], "indices": [0, 1]})"),
              json(R"({"matrices": [[1,0,0,0, 0,1,0,0, 0,0,1,0, 4,5,6,1]]})"),
              json(R"({"alpha_mode": "mask", "emissive": [1, 0, 0]})")}}};
}

}  // namespace

Target asset_target() { return {"asset", Syntax::bytes, run_asset, asset_seeds}; }

}  // namespace diorama::fuzz
