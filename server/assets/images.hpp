// Reads PNG and JPEG images. Sizes are checked against the limits before anything is allocated.
#pragma once

#include <diorama/assets.hpp>

namespace diorama::server {

struct ImageSize {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
};

struct DecodedImage {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    /// RGBA8 with straight alpha, the top row first. The file's gamma and colour profile are ignored, as glTF requires.
    Bytes pixels{};
};

/// From the header alone. Fails with `malformed` or `limit_exceeded`.
Result<ImageSize> image_size(std::span<const std::uint8_t> bytes);
Result<DecodedImage> decode_image(std::span<const std::uint8_t> bytes);

/// "image/png" or "image/jpeg", for bytes that kind_of() calls an image.
std::string_view image_media_type(std::span<const std::uint8_t> bytes);

}  // namespace diorama::server
