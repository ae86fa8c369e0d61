// Raw images to PNG, JPEG and NumPy files.
#pragma once

#include <diorama/render.hpp>
#include <diorama/result.hpp>
#include <span>

namespace diorama::server {

/// The most that the images of these shots can take, raw or encoded.
std::size_t image_bytes_max(std::span<const Shot> shots);

/// Turns the raw images that were drawn for `shot` into the formats that it asks for.
Status encode_images(Picture& picture, const Shot& shot);

std::string_view media_type(ImageFormat format);

}  // namespace diorama::server
