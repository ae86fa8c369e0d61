#include <turbojpeg.h>

#include <catch2/catch.hpp>
#include <random>

#include "protocol/codec/asset_descriptions.hpp"
#include "protocol/codec/flat.hpp"
#include "server/assets/asset_store.hpp"
#include "server/assets/uploads.hpp"
#include "tests/unit/assets/samples.hpp"
#include "tests/unit/codec/schema_check.hpp"

namespace diorama::server {
namespace {

using namespace testing;
using Ids = std::vector<AssetId>;

Geometry everything() {
    return {.positions = triangle().positions,
            .normals = std::vector(3, Vec3{0, 0, 1}),
            .tangents = std::vector(3, Vec4{1, 0, 0, -1}),
            .uv0 = std::vector(3, Vec2{0.5F}),
            .uv1 = std::vector(3, Vec2{2}),
            .colors = std::vector(3, Vec4{1}),
            .joints = {0, 1, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0},
            .weights = std::vector(3, Vec4{1, 1, 0, 0}),
            .indices = {0, 1, 2, 2, 1, 0},
            .morph_targets = {{.positions = std::vector(3, Vec3{1})}},
            .point_size = 3};
}

/// As a client that skips encode() would write it.
Bytes unchecked(const Geometry& geometry) {
    const auto frame = protocol::write_flat(geometry, "DGEO");
    return {frame.bytes().begin(), frame.bytes().end()};
}

Bytes grey_jpeg(int width, int height) {
    const std::unique_ptr<void, decltype(&tjDestroy)> writer{tjInitCompress(), tjDestroy};
    const Bytes pixels(static_cast<std::size_t>(width) * static_cast<std::size_t>(height), 100);
    Bytes file(tjBufSize(width, height, TJSAMP_GRAY));
    auto* start = file.data();
    unsigned long size = file.size();
    REQUIRE(tjCompress2(writer.get(), pixels.data(), width, 0, height, TJPF_GRAY, &start, &size, TJSAMP_GRAY, 100,
                        TJFLAG_NOREALLOC) == 0);
    file.resize(size);
    return file;
}

std::size_t collect(AssetLibrary& library, const Ids& used) {
    return library.collect([&]() -> Result<Ids> { return used; }).value();
}

}  // namespace

TEST_CASE("the descriptions of assets agree with their schema") {
    const std::vector<std::string> none;
    CHECK(protocol::SchemaCheck{"assets"}.faults<Geometry>("diorama.fb.Geometry") == none);
    CHECK(protocol::SchemaCheck{"assets"}.faults<Surface>("diorama.fb.Surface") == none);
    CHECK(protocol::SchemaCheck{"assets"}.faults<Matrices>("diorama.fb.Matrices") == none);
}

TEST_CASE("an asset comes back from its bytes and its id is their SHA-256") {
    CHECK(asset_id(Bytes{'a', 'b', 'c'}) == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    const Bytes bytes = encode(everything()).value();
    CHECK(decode_geometry(bytes).value() == everything());
    CHECK(encode(decode_geometry(bytes).value()).value() == bytes);
    CHECK(decode_surface(bytes).error().code == Errc::malformed);

    Surface surface = textured(asset_id(one_pixel()));
    surface.normal_texture =
        Texture{.image = asset_id(one_pixel()), .uv_set = 1, .wrap_u = Wrap::mirror, .rotation = 9};
    surface.alpha_mode = AlphaMode::mask;
    CHECK(decode_surface(encode(surface).value()).value() == surface);
    CHECK(surface.images() == Ids{asset_id(one_pixel())});

    const Matrices matrices{{moved_by({1, 2, 3})}};
    CHECK(decode_matrices(encode(matrices).value()).value() == matrices);
}

TEST_CASE("a geometry that would be unsafe to use is refused with its field") {
    const std::vector<std::pair<std::string, std::function<void(Geometry&)>>> faults{
        {"topology", [](Geometry& bad) { bad.topology = Topology{9}; }},
        {"positions", [](Geometry& bad) { bad.positions.clear(); }},
        {"positions[1]", [](Geometry& bad) { bad.positions[1].y = std::nanf(""); }},
        {"normals", [](Geometry& bad) { bad.normals.pop_back(); }},
        {"tangents", [](Geometry& bad) { bad.tangents.pop_back(); }},
        {"uv0", [](Geometry& bad) { bad.uv0.pop_back(); }},
        {"uv1", [](Geometry& bad) { bad.uv1.emplace_back(0); }},
        {"colors", [](Geometry& bad) { bad.colors.pop_back(); }},
        {"joints", [](Geometry& bad) { bad.joints.pop_back(); }},
        {"joints", [](Geometry& bad) { bad.weights.clear(); }},
        {"joints[3]", [](Geometry& bad) { bad.joints[3] = limits::joints; }},
        {"weights[2]", [](Geometry& bad) { bad.weights[2].w = -1; }},
        {"indices", [](Geometry& bad) { bad.indices.pop_back(); }},
        {"indices[4]", [](Geometry& bad) { bad.indices[4] = 3; }},
        {"morph_targets[0].positions", [](Geometry& bad) { bad.morph_targets[0].positions.pop_back(); }},
        {"point_size", [](Geometry& bad) { bad.point_size = 0; }},
    };
    AssetLibrary library;
    for (const auto& [field, spoil] : faults) {
        Geometry bad = everything();
        spoil(bad);
        CHECK(encode(bad).error().field == field);
        CHECK(library.put(unchecked(bad)).error().field == field);
    }
    CHECK(library.totals().assets == 0);
    CHECK(encode(textured("../secret.png")).error().field == "base_color_texture.image");
    CHECK(encode(Matrices{{Mat4{1}, Mat4{2}}}).error().field == "matrices[1]");
}

TEST_CASE("damaged bytes are refused or else are safe to use") {
    std::mt19937 random{7};
    std::size_t refused = 0;
    for (const Bytes& whole : {encode(everything()).value(), png_of(4, 4, noise(64)), grey_jpeg(16, 16)}) {
        for (int round = 0; round < 400; ++round) {
            Bytes bytes = whole;
            bytes[random() % bytes.size()] ^= static_cast<std::uint8_t>(1U << (random() % 8));
            if (round % 8 == 0) bytes.resize(random() % bytes.size());
            if (auto geometry = decode_geometry(bytes)) {
                REQUIRE_FALSE(prepare_geometry("", std::move(*geometry)).bounds.empty());
            } else if (const auto image = decode_image(bytes)) {
                REQUIRE(image->pixels.size() == std::size_t{4} * image->width * image->height);
            } else {
                ++refused;
            }
        }
    }
    CHECK(refused > 300);
}

TEST_CASE("images decode to RGBA with the top row first and their size is limited before that") {
    const Bytes pixels{1, 2, 3, 4, 250, 251, 252, 253};
    const DecodedImage png = decode_image(png_of(1, 2, pixels)).value();
    CHECK((png.width == 1 && png.height == 2 && png.pixels == pixels));
    CHECK(decode_image(grey_jpeg(2, 1)).value().pixels == Bytes{100, 100, 100, 255, 100, 100, 100, 255});

    AssetLibrary library;
    const auto too_long = static_cast<std::uint32_t>(limits::image_side + 1);
    CHECK(library.put(png_of(too_long, 1, Bytes(std::size_t{4} * too_long))).error().code == Errc::limit_exceeded);

    // A few hundred bytes that claim 16,000 pixels on each side.
    Bytes bomb = grey_jpeg(8, 8);
    const auto frame_header = std::ranges::search(bomb, Bytes{0xff, 0xc0}).begin();
    std::ranges::copy(Bytes{0x3e, 0x80, 0x3e, 0x80}, frame_header + 5);
    CHECK(decode_image(bomb).error().code == Errc::limit_exceeded);

    const AssetId buffer = library.put({0xff, 0xd8, 0xff, 0x3f, 0, 0, 0, 0}).value();
    CHECK(library.info(buffer).value_or(AssetInfo{AssetKind::image}).kind == AssetKind::file);
}

TEST_CASE("a library keeps each asset once and takes a set whole or not at all") {
    AssetLibrary library;
    const Bytes surface = encode(textured(asset_id(one_pixel()))).value();
    CHECK(library.put_all({noise(10), surface}).error().code == Errc::not_found);
    CHECK(library.put_all({noise(10), encode(textured(asset_id(noise(10)))).value()}).error().code ==
          Errc::invalid_argument);
    CHECK(library.totals().assets == 0);

    const Ids ids = library.put_all({surface, one_pixel(), surface}).value();
    CHECK(ids == Ids{asset_id(surface), asset_id(one_pixel()), asset_id(surface)});
    CHECK(library.put(one_pixel()).value() == ids[1]);
    CHECK(library.totals().stored_bytes == surface.size() + one_pixel().size());
    CHECK(library.bytes(ids[0]).value() == surface);
    CHECK(library.geometry(ids[0]).error().code == Errc::invalid_argument);
    CHECK(library.read(ids[0], surface.size() + 1, 1).error().field == "offset");
}

TEST_CASE("decoded assets are shared and the cache drops the one used longest ago") {
    AssetLibrary library{{.cache_bytes = 2500}};
    Ids ids;
    for (const float side : {1.0F, 2.0F, 3.0F}) ids.push_back(library.put(encode(triangle(side)).value()).value());
    const auto first = library.geometry(ids[0]).value();
    const auto second = library.geometry(ids[1]).value();
    CHECK(library.geometry(ids[0]).value() == first);
    CHECK(library.geometry(ids[2]).value()->bounds.max == Vec3{3, 3, 0});
    CHECK(library.totals().cached_bytes <= 2500);
    CHECK(library.geometry(ids[0]).value() == first);
    CHECK(library.geometry(ids[1]).value() != second);
}

TEST_CASE("collection spares what is used or young or under a kept surface or checked meanwhile") {
    AssetLibrary patient;
    patient.put(noise(3)).value();
    CHECK(collect(patient, {}) == 0);

    AssetLibrary library{{.grace = {}}};
    const Ids ids = library
                        .put_all({one_pixel(), encode(textured(asset_id(one_pixel()))).value(),
                                  encode(triangle()).value(), noise(3)})
                        .value();
    CHECK_FALSE(library.collect([]() -> Result<Ids> { return Error{Errc::unavailable}; }));
    CHECK(library.totals().assets == 4);

    const auto attach_during_search = [&]() -> Result<Ids> {
        CHECK(library.check({.data = Mesh{.geometry = ids[2]}}));
        return Ids{ids[1]};
    };
    CHECK(library.collect(attach_during_search).value() == 1);
    CHECK(library.bytes(ids[3]).error().code == Errc::not_found);
    CHECK(collect(library, {}) == 3);
    CHECK(library.totals().stored_bytes == 0);
}

TEST_CASE("an upload goes in order and can be taken over only once its connection has ended") {
    Uploads uploads;
    const AssetId id = asset_id(Bytes{1, 2, 3, 4});
    const auto send = [&](Uploads::Owner owner, std::uint64_t offset, Bytes data) {
        return uploads.receive(owner, {id, 4, offset, std::move(data)}, {});
    };
    CHECK(send(1, 0, {1, 2})->bytes == 2);
    CHECK(send(1, 0, {1, 2})->bytes == 2);
    CHECK(send(1, 3, {4})->bytes == 2);
    CHECK(send(1, 2, {3, 4, 5}).error().field == "offset");
    CHECK(send(1, UINT64_MAX, {3, 4}).error().field == "offset");
    CHECK(send(2, 2, {9, 9})->bytes == 0);

    uploads.disown(1);
    CHECK(send(2, 0, {})->bytes == 2);
    auto finished = send(2, 2, {3, 4})->finished;
    CHECK(finished->taken_over);
    CHECK(finished->join() == Bytes{1, 2, 3, 4});
    CHECK(uploads.bytes() > 0);
    finished.reset();
    CHECK(uploads.bytes() == 0);
}

TEST_CASE("unfinished uploads are bounded and abandoned ones give way") {
    Uploads uploads{3000};
    const Instant start{};
    const auto begin = [&](Uploads::Owner owner, Instant now) {
        return uploads.receive(owner, {asset_id(noise(owner)), 5000, 0, noise(1000)}, now);
    };
    REQUIRE(begin(1, start));
    REQUIRE(begin(2, start));
    CHECK(begin(3, start).error().code == Errc::limit_exceeded);
    uploads.disown(1);
    CHECK(begin(3, start + std::chrono::minutes{1}));

    const std::size_t both = uploads.bytes();
    uploads.drop_idle(start + Uploads::idle_time);
    CHECK(uploads.bytes() == both / 2);
    CHECK(uploads.receive(4, {asset_id({}), limits::asset_bytes + 1}, start).error().code == Errc::limit_exceeded);
}

}  // namespace diorama::server
