// Conversions of colours.
#pragma once

#include <cmath>
#include <diorama/assets.hpp>
#include <glm/common.hpp>

namespace diorama::server::drawing {

/// Alpha stays as it is.
inline Vec4 to_linear(const Color& color) {
    const auto decode = [](float c) { return c <= 0.04045F ? c / 12.92F : std::pow((c + 0.055F) / 1.055F, 2.4F); };
    return {decode(color.r), decode(color.g), decode(color.b), color.a};
}

/// The nearest colour of 8 bits a channel. A device's own rounding of 0.5 could go either way.
inline Color to_nearest_byte(const Color& color) { return glm::round(color * 255.F) / 255.F; }

}  // namespace diorama::server::drawing
