#include "server/frames/image_encoding.hpp"

#include <libdeflate.h>
#include <turbojpeg.h>

#include <algorithm>
#include <array>

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

using Bytes = std::vector<std::uint8_t>;

struct PixelLayout {
    std::size_t bytes;
    /// As NumPy spells the type of a channel, and the axis of channels.
    std::string_view type;
    std::string_view channels;
};

PixelLayout layout_of(RenderOutput output) {
    switch (output) {
        case RenderOutput::depth: return {4, "<f4", ""};
        case RenderOutput::ids: return {8, "<u8", ""};
        case RenderOutput::normals: return {12, "<f4", ", 3"};
        case RenderOutput::color: break;
    }
    return {4, "|u1", ", 4"};
}

void append_text(Bytes& out, std::string_view text) { out.insert(out.end(), text.begin(), text.end()); }

void append_big_endian(Bytes& out, std::uint32_t number) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) out.push_back(static_cast<std::uint8_t>(number >> shift));
}

void append_png_chunk(Bytes& png, std::string_view type, std::span<const std::uint8_t> data) {
    append_big_endian(png, static_cast<std::uint32_t>(data.size()));
    const std::size_t start = png.size();
    append_text(png, type);
    png.insert(png.end(), data.begin(), data.end());
    append_big_endian(png, libdeflate_crc32(0, &png[start], png.size() - start));
}

/// Each row as its difference from the row above. Trying PNG's other filters would cost more than the compression.
Bytes filter_rows(const Bytes& pixels, std::size_t height) {
    constexpr std::uint8_t up_filter = 2;
    const std::size_t row_bytes = pixels.size() / height;
    const Bytes zeros(row_bytes);
    Bytes filtered(pixels.size() + height);
    const std::uint8_t* above = zeros.data();
    for (std::size_t y = 0; y < height; ++y) {
        const std::uint8_t* const row = &pixels[y * row_bytes];
        std::uint8_t* const out = &filtered[y * (row_bytes + 1)];
        out[0] = up_filter;
        std::transform(row, row + row_bytes, above, out + 1, std::minus<std::uint8_t>{});
        above = row;
    }
    return filtered;
}

Result<Bytes> encode_png(const Bytes& pixels, const Picture& picture) {
    constexpr int fastest = 1;
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor{
        libdeflate_alloc_compressor(fastest), libdeflate_free_compressor};
    if (!compressor) return Error{Errc::unavailable, "there is no memory to encode a PNG"};
    const Bytes rows = filter_rows(pixels, picture.height);
    const std::size_t bound = libdeflate_zlib_compress_bound(compressor.get(), rows.size());
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would clear megabytes that are never used
    const auto packed = std::make_unique_for_overwrite<std::uint8_t[]>(bound);
    const std::size_t size = libdeflate_zlib_compress(compressor.get(), rows.data(), rows.size(), packed.get(), bound);

    constexpr std::array<std::uint8_t, 5> rgba8_not_interlaced{8, 6, 0, 0, 0};
    constexpr std::array<std::uint8_t, 1> perceptual_intent{0};
    Bytes header;
    append_big_endian(header, picture.width);
    append_big_endian(header, picture.height);
    for (const std::uint8_t field : rgba8_not_interlaced) header.push_back(field);

    Bytes png{0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
    append_png_chunk(png, "IHDR", header);
    append_png_chunk(png, "sRGB", perceptual_intent);
    append_png_chunk(png, "IDAT", {packed.get(), size});
    append_png_chunk(png, "IEND", {});
    return png;
}

Result<Bytes> encode_jpeg(const Bytes& pixels, const Picture& picture, std::uint32_t quality) {
    // Whoever asks for this much wants sharp coloured edges too.
    constexpr std::uint32_t full_chroma_quality = 95;
    const std::unique_ptr<void, decltype(&tjDestroy)> compressor{tjInitCompress(), tjDestroy};
    if (!compressor) return Error{Errc::unavailable, "there is no memory to encode a JPEG"};
    unsigned char* data = nullptr;
    unsigned long size = 0;
    const int failed =
        tjCompress2(compressor.get(), pixels.data(), static_cast<int>(picture.width), 0,
                    static_cast<int>(picture.height), TJPF_RGBX, &data, &size,
                    quality >= full_chroma_quality ? TJSAMP_444 : TJSAMP_420, static_cast<int>(quality), 0);
    const std::unique_ptr<unsigned char, decltype(&tjFree)> jpeg{data, tjFree};
    if (failed != 0) return make_error(Errc::unavailable, "cannot encode a JPEG: {}", tjGetErrorStr2(compressor.get()));
    return Bytes(data, data + size);
}

Bytes encode_npy(const Image& image, const Picture& picture) {
    constexpr std::size_t header_bytes = 128;
    constexpr std::size_t preamble_bytes = 10;
    const PixelLayout layout = layout_of(image.kind.output);
    Bytes npy{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, header_bytes - preamble_bytes, 0};
    npy.reserve(header_bytes + image.data.size());
    append_text(npy, fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}{}), }}", layout.type,
                                 picture.height, picture.width, layout.channels));
    npy.resize(header_bytes, ' ');
    npy.back() = '\n';
    npy.insert(npy.end(), image.data.begin(), image.data.end());
    return npy;
}

Result<Bytes> encode_image(Image raw_image, ImageFormat format, const Picture& picture, const Shot& shot) {
    switch (format) {
        case ImageFormat::png: return encode_png(raw_image.data, picture);
        case ImageFormat::jpeg: return encode_jpeg(raw_image.data, picture, shot.jpeg_quality);
        case ImageFormat::npy: return encode_npy(raw_image, picture);
        case ImageFormat::raw: break;
    }
    return std::move(raw_image.data);
}

std::vector<ImageKind> kinds_of(const Shot& shot) {
    return shot.images.empty() ? std::vector{ImageKind{}} : shot.images;
}

}  // namespace

std::size_t image_bytes_max(std::span<const Shot> shots) {
    constexpr std::size_t header_bytes_max = 1024;
    std::size_t total = 0;
    for (const Shot& shot : shots) {
        for (const ImageKind kind : kinds_of(shot)) {
            const std::size_t raw_bytes = std::size_t{shot.width} * shot.height * layout_of(kind.output).bytes;
            // Noise makes a PNG grow a little, and each of its rows has a filter byte.
            total +=
                raw_bytes + header_bytes_max + (kind.format == ImageFormat::png ? raw_bytes / 512 + shot.height : 0);
        }
    }
    return total;
}

Status encode_images(Picture& picture, const Shot& shot) {
    const auto kinds = kinds_of(shot);
    DIORAMA_ASSERT(kinds.size() == picture.images.size());
    for (std::size_t at = 0; at < kinds.size(); ++at) {
        DIORAMA_LET(data, encode_image(std::move(picture.images[at]), kinds[at].format, picture, shot));
        picture.images[at] = {kinds[at], std::move(data)};
    }
    return {};
}

std::string_view media_type(ImageFormat format) {
    if (format == ImageFormat::png) return "image/png";
    return format == ImageFormat::jpeg ? "image/jpeg" : "application/octet-stream";
}

}  // namespace diorama::server
