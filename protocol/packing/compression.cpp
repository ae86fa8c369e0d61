#include "protocol/packing/compression.hpp"

#include <zstd.h>

#include <diorama/limits.hpp>
#include <memory>

#include "protocol/codec/wire.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// Packed rows do not count, because they hardly shrink.
constexpr std::size_t worth_compressing_bytes = 4 * limits::kibibyte;
constexpr int chunk_compression_level = 1;

/// Empty if it would gain nothing.
std::vector<std::uint8_t> zstd_frame_of(std::span<const std::uint8_t> bytes) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
    if (!context) return {};
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, chunk_compression_level);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::vector<std::uint8_t> frame(ZSTD_compressBound(bytes.size()));
    const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
    frame.resize(ZSTD_isError(size) != 0 || size >= bytes.size() ? 0 : size);
    return frame;
}

Error bad_compression(std::string_view problem) {
    return make_error(Errc::malformed, "a compressed chunk {}", problem);
}

}  // namespace

Frame encode_compressed(Delta chunk) {
    const std::size_t packed_bytes = chunk.packed.size();
    Frame frame = encode(std::move(chunk));
    if (frame.size() < packed_bytes + worth_compressing_bytes) return frame;
    auto compressed = zstd_frame_of(frame.bytes());
    return compressed.empty() ? frame : encode(Delta{.compressed = std::move(compressed)});
}

Result<Delta> decompress(Delta chunk) {
    const auto& compressed = chunk.compressed;
    if (compressed.empty()) return chunk;
    const auto size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
    if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
        return bad_compression("is not a Zstandard frame that states its size");
    }
    DIORAMA_TRY(check_limit(size, sizeof(std::uint32_t) + limits::message_bytes, "bytes in a decompressed chunk"));

    // Not cleared, so that a false size touches no memory.
    const auto frame = std::make_unique_for_overwrite<std::uint8_t[]>(size);  // NOLINT(modernize-avoid-c-arrays)
    if (ZSTD_decompress(frame.get(), size, compressed.data(), compressed.size()) != size) {
        return bad_compression("is damaged");
    }
    DIORAMA_LET(message, decode({frame.get(), static_cast<std::size_t>(size)}));
    auto* const content = std::get_if<Delta>(&message);
    if (content == nullptr) return bad_compression("holds something other than a delta");
    if (!content->compressed.empty()) return bad_compression("holds another");
    return std::move(*content);
}

}  // namespace diorama::protocol
