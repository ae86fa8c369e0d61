#include "protocol/packing/compression.hpp"

#include <zstd.h>

#include <catch2/catch.hpp>

#include "protocol/codec/wire.hpp"
#include "protocol/packing/delta_reader.hpp"

namespace diorama::protocol {
namespace {

Delta naming(Handle count) {
    Delta chunk{.revision = Revision{5}, .more = true};
    for (Handle handle = 0; handle < count; ++handle) chunk.changes.names.add(handle, "crate");
    return chunk;
}

Delta as_it_travels(const Delta& chunk) { return std::get<Delta>(decode(encode_compressed(chunk).bytes()).value()); }

Delta wrapping(std::span<const std::uint8_t> content) {
    Delta chunk{.compressed = std::vector<std::uint8_t>(ZSTD_compressBound(content.size()))};
    auto& bytes = chunk.compressed;
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), content.data(), content.size(), 1));
    return chunk;
}

}  // namespace

TEST_CASE("a large chunk is compressed and a small one is not") {
    CHECK(as_it_travels(naming(10)).compressed.empty());
    const Delta sent = as_it_travels(naming(1000));
    CHECK(sent.changes.empty());
    CHECK(sent.compressed.size() < encode(naming(1000)).size() / 4);

    DeltaReader reader;
    CHECK_FALSE(reader.take(sent).value());
    const auto whole = reader.take({.revision = Revision{5}}).value();
    REQUIRE(whole);
    CHECK(whole->changes.names == naming(1000).changes.names);
}

TEST_CASE("a damaged compressed chunk is refused") {
    Delta chunk = as_it_travels(naming(1000));
    Errc code = Errc::malformed;
    SECTION("cut short") { chunk.compressed.pop_back(); }
    SECTION("changed") { chunk.compressed[chunk.compressed.size() / 2] ^= 1U; }
    SECTION("not Zstandard") { chunk.compressed = {1, 2, 3}; }
    SECTION("not a frame") { chunk = wrapping(std::vector<std::uint8_t>(100)); }
    SECTION("not a delta") { chunk = wrapping(encode(Heartbeat{}).bytes()); }
    SECTION("compressed twice") { chunk = wrapping(encode(chunk).bytes()); }
    SECTION("claiming a terabyte") {
        chunk.compressed = {0x28, 0xb5, 0x2f, 0xfd, 0xe0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0};
        code = Errc::limit_exceeded;
    }
    const auto outcome = DeltaReader{}.take(chunk);
    REQUIRE_FALSE(outcome);
    CHECK(outcome.error().code == code);
}

}  // namespace diorama::protocol
