#include "server/journal/seal.hpp"

#include <xxhash.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <diorama/limits.hpp>
#include <memory>

namespace diorama::server::journal {
namespace {

static_assert(std::endian::native == std::endian::little, "Checksums are of little-endian words");

constexpr std::uint8_t compressed_flag = 1;
constexpr std::uint8_t continues_flag = 2;
constexpr std::size_t checksum_bytes = sizeof(std::uint64_t);

constexpr std::size_t compress_from_bytes = 2 * limits::kibibyte;
constexpr int compression_level = 1;
/// The largest part is one clip or timer, which came in one message.
constexpr std::size_t payload_bytes_max = 4 * limits::message_bytes;

using Bytes = std::span<const std::uint8_t>;

/// Returns the front of `room`, or nothing if the bytes do not fit it.
Bytes compress_at(int level, Bytes bytes, std::span<std::uint8_t> room) {
    thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context{ZSTD_createCCtx(),
                                                                                       ZSTD_freeCCtx};
    if (!context) return {};
    const auto size = ZSTD_compressCCtx(context.get(), room.data(), room.size(), bytes.data(), bytes.size(), level);
    return room.first(ZSTD_isError(size) ? 0 : size);
}

Bytes compress(Bytes bytes, std::span<std::uint8_t> room) {
    if (bytes.size() < compress_from_bytes) return {};
    // Poses are mostly noise. A negative level finds that out several times faster, since it codes no single bytes.
    constexpr int quick_level = -5;
    const Bytes quick = compress_at(quick_level, bytes, room);
    const bool repetitive = !quick.empty() && quick.size() < bytes.size() / 2;
    return repetitive ? compress_at(compression_level, bytes, room) : quick;
}

Result<store::Blob> decompress(const store::Blob& packed) {
    const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > payload_bytes_max) return Error{Errc::damaged, "it has no size that a part can have"};
    store::Blob bytes(size);
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size) {
        return Error{Errc::damaged, "it cannot be decompressed"};
    }
    return bytes;
}

std::uint64_t word(std::int64_t value) { return static_cast<std::uint64_t>(value); }

}  // namespace

store::Blob seal(std::span<const std::uint8_t> bytes, bool continues, std::uint64_t seed) {
    const auto room = std::make_unique_for_overwrite<std::uint8_t[]>(bytes.size());  // NOLINT(modernize-avoid-c-arrays)
    const Bytes packed = compress(bytes, {room.get(), bytes.size()});
    if (!packed.empty()) bytes = packed;
    store::Blob blob;
    blob.reserve(bytes.size() + 1 + checksum_bytes);
    blob.assign(bytes.data(), bytes.data() + bytes.size());
    blob.resize(bytes.size() + 1 + checksum_bytes);
    blob[bytes.size()] = (packed.empty() ? 0 : compressed_flag) | (continues ? continues_flag : 0);
    const std::uint64_t checksum = XXH3_64bits_withSeed(blob.data(), bytes.size() + 1, seed);
    std::memcpy(&blob[bytes.size() + 1], &checksum, checksum_bytes);
    return blob;
}

Result<Payload> unseal(store::Blob blob, std::uint64_t seed) {
    if (blob.size() <= checksum_bytes) return Error{Errc::damaged, "it is cut short"};
    const auto covered = blob.size() - checksum_bytes;
    std::uint64_t checksum = 0;
    std::memcpy(&checksum, &blob[covered], checksum_bytes);
    if (checksum != XXH3_64bits_withSeed(blob.data(), covered, seed)) {
        return Error{Errc::damaged, "it fails its checksum"};
    }

    const std::uint8_t flags = blob[covered - 1];
    blob.resize(covered - 1);
    Result<store::Blob> bytes = (flags & compressed_flag) != 0 ? decompress(blob) : std::move(blob);
    if (!bytes) return std::move(bytes).error();
    return Payload{std::move(*bytes), (flags & continues_flag) != 0};
}

std::uint64_t mix(std::initializer_list<std::uint64_t> words) {
    return XXH3_64bits(std::data(words), words.size() * sizeof(std::uint64_t));
}

std::uint64_t part_seed(const store::Entry& entry, std::uint32_t index) {
    return mix({raw(entry.key.scene), raw(entry.key.series), entry.key.position, raw(entry.revision),
                word(entry.time_us), entry.kind, index});
}

std::uint64_t checksum_of(const store::Entry& entry) {
    return mix({raw(entry.key.scene), raw(entry.key.series), entry.key.position, raw(entry.revision),
                word(entry.time_us), entry.kind, entry.parts, entry.bytes, entry.journal_bytes});
}

std::uint64_t checksum_of(const store::VersionRow& version) {
    const auto seed = mix({raw(version.scene), version.position, raw(version.revision), word(version.time_us)});
    return XXH3_64bits_withSeed(version.name.data(), version.name.size(), seed);
}

}  // namespace diorama::server::journal
