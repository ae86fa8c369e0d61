#include "server/assets/images.hpp"

#include <spng.h>
#include <turbojpeg.h>

#include <diorama/limits.hpp>

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

using Encoded = std::span<const std::uint8_t>;
using PngReader = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;
using JpegReader = std::unique_ptr<void, decltype(&tjDestroy)>;

constexpr std::size_t pixel_bytes = 4;
/// Text and profiles are compressed too, so a small file could hold huge ones.
constexpr std::size_t png_extras_bytes = 64 * limits::mebibyte;

bool is_png(Encoded bytes) { return !bytes.empty() && bytes.front() == 0x89; }

Result<ImageSize> within_limits(std::size_t width, std::size_t height) {
    if (width == 0 || height == 0) return Error{Errc::malformed, "the image has no pixels"};
    DIORAMA_TRY(check_limit(std::max(width, height), limits::image_side, "pixels along a side of an image"));
    DIORAMA_TRY(check_limit(width * height, limits::image_pixels, "pixels in an image"));
    return ImageSize{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

DecodedImage blank_image(ImageSize size) {
    return {size.width, size.height, Bytes(std::size_t{size.width} * size.height * pixel_bytes)};
}

Status png_status(int code) {
    if (code == 0) return {};
    return make_error(Errc::malformed, "it is not a valid PNG: {}", spng_strerror(code));
}

Result<ImageSize> begin_png(const PngReader& reader, Encoded bytes) {
    if (!reader) return Error{Errc::unavailable, "there is no memory to read a PNG"};
    DIORAMA_TRY(png_status(spng_set_chunk_limits(reader.get(), png_extras_bytes, png_extras_bytes)));
    DIORAMA_TRY(png_status(spng_set_png_buffer(reader.get(), bytes.data(), bytes.size())));
    spng_ihdr header{};
    DIORAMA_TRY(png_status(spng_get_ihdr(reader.get(), &header)));
    return within_limits(header.width, header.height);
}

Result<DecodedImage> decode_png(Encoded bytes) {
    const PngReader reader{spng_ctx_new(0), spng_ctx_free};
    DIORAMA_LET(size, begin_png(reader, bytes));
    DecodedImage image = blank_image(size);
    DIORAMA_TRY(png_status(
        spng_decode_image(reader.get(), image.pixels.data(), image.pixels.size(), SPNG_FMT_RGBA8, SPNG_DECODE_TRNS)));
    return image;
}

/// A warning means that the file has a flaw, which the decoder has read past as every viewer does.
Status jpeg_status(const JpegReader& reader, int code) {
    if (code == 0 || tjGetErrorCode(reader.get()) == TJERR_WARNING) return {};
    return make_error(Errc::malformed, "it is not a valid JPEG: {}", tjGetErrorStr2(reader.get()));
}

Result<ImageSize> begin_jpeg(const JpegReader& reader, Encoded bytes) {
    if (!reader) return Error{Errc::unavailable, "there is no memory to read a JPEG"};
    int width = 0;
    int height = 0;
    int sampling = 0;
    int colors = 0;
    const int code = tjDecompressHeader3(reader.get(), bytes.data(), bytes.size(), &width, &height, &sampling, &colors);
    // It also fails for a rare sampling that it has no name for, and can decode.
    if (width <= 0 || height <= 0) DIORAMA_TRY(jpeg_status(reader, code));
    return within_limits(static_cast<std::size_t>(std::max(width, 0)), static_cast<std::size_t>(std::max(height, 0)));
}

Result<DecodedImage> decode_jpeg(Encoded bytes) {
    const JpegReader reader{tjInitDecompress(), tjDestroy};
    DIORAMA_LET(size, begin_jpeg(reader, bytes));
    DecodedImage image = blank_image(size);
    // A small progressive file can hold enough scans to take hours.
    const int code =
        tjDecompress2(reader.get(), bytes.data(), bytes.size(), image.pixels.data(), static_cast<int>(size.width), 0,
                      static_cast<int>(size.height), TJPF_RGBA, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS);
    DIORAMA_TRY(jpeg_status(reader, code));
    return image;
}

Error no_image() { return {Errc::malformed, "it is neither a PNG nor a JPEG"}; }

}  // namespace

Result<ImageSize> image_size(Encoded bytes) {
    if (kind_of(bytes) != AssetKind::image) return no_image();
    if (is_png(bytes)) return begin_png({spng_ctx_new(0), spng_ctx_free}, bytes);
    return begin_jpeg({tjInitDecompress(), tjDestroy}, bytes);
}

Result<DecodedImage> decode_image(Encoded bytes) {
    if (kind_of(bytes) != AssetKind::image) return no_image();
    return is_png(bytes) ? decode_png(bytes) : decode_jpeg(bytes);
}

std::string_view image_media_type(Encoded bytes) { return is_png(bytes) ? "image/png" : "image/jpeg"; }

}  // namespace diorama::server
