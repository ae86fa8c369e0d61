// Small assets for tests.
#pragma once

#include <spng.h>

#include <cstdlib>
#include <diorama/assets.hpp>

namespace diorama::testing {

/// From RGBA8 pixels.
inline Bytes png_of(std::uint32_t width, std::uint32_t height, const Bytes& pixels) {
    const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> writer{spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free};
    spng_ihdr header{.width = width, .height = height, .bit_depth = 8, .color_type = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    spng_set_option(writer.get(), SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(writer.get(), &header);
    int code = spng_encode_image(writer.get(), pixels.data(), pixels.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    std::size_t size = 0;
    const std::unique_ptr<std::uint8_t, decltype(&std::free)> file{
        static_cast<std::uint8_t*>(spng_get_png_buffer(writer.get(), &size, &code)), std::free};
    if (!file) throw std::runtime_error{spng_strerror(code)};
    return {file.get(), file.get() + size};
}

inline Bytes one_pixel(std::uint8_t red = 255) { return png_of(1, 1, {red, 0, 0, 255}); }

/// In the XY plane, with its right angle at the origin.
inline Geometry triangle(float side = 1) { return {.positions = {{0, 0, 0}, {side, 0, 0}, {0, side, 0}}}; }

inline Surface textured(const AssetId& image) { return {.base_color_texture = Texture{.image = image}}; }

inline Mat4 moved_by(const Vec3& offset) {
    Mat4 matrix{1};
    matrix[3] = Vec4{offset, 1};
    return matrix;
}

/// Bytes with no period, so that a part out of place shows.
inline Bytes noise(std::size_t size, std::uint32_t seed = 1) {
    Bytes bytes(size);
    for (auto* byte = bytes.data(); byte != bytes.data() + size; ++byte) {
        seed = seed * 1664525U + 1013904223U;
        *byte = static_cast<std::uint8_t>(seed >> 24U);
    }
    return bytes;
}

}  // namespace diorama::testing
