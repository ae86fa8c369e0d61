// glTF's numbers and words, and its units, for both directions.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <diorama/assets.hpp>
#include <diorama/entity.hpp>

namespace diorama::server::gltf {

static_assert(std::endian::native == std::endian::little, "buffers are copied as they are");

enum class Component : std::uint16_t { i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126 };
enum class Mode : std::uint8_t { points, lines, line_loop, line_strip, triangles, triangle_strip, triangle_fan };

namespace extension {
inline constexpr std::string_view draco = "KHR_draco_mesh_compression";
inline constexpr std::string_view emissive_strength = "KHR_materials_emissive_strength";
inline constexpr std::string_view instancing = "EXT_mesh_gpu_instancing";
inline constexpr std::string_view lights = "KHR_lights_punctual";
inline constexpr std::string_view quantization = "KHR_mesh_quantization";
inline constexpr std::string_view texture_transform = "KHR_texture_transform";
inline constexpr std::string_view unlit = "KHR_materials_unlit";
inline constexpr std::string_view visibility = "KHR_node_visibility";

inline constexpr std::array supported{draco,        emissive_strength, instancing, lights,
                                      quantization, texture_transform, unlit,      visibility};
}  // namespace extension

/// The four things that a channel of an animation can drive.
enum class Path : std::uint8_t { translation, rotation, scale, weights };

// Each is in the order of our own enum.
inline constexpr std::array<std::string_view, 4> path_names{"translation", "rotation", "scale", "weights"};
inline constexpr std::array<std::size_t, 4> path_components{3, 4, 3, 1};
inline constexpr std::array<std::string_view, 3> interpolation_names{"LINEAR", "STEP", "CUBICSPLINE"};
inline constexpr std::array<std::string_view, 3> alpha_mode_names{"OPAQUE", "MASK", "BLEND"};
inline constexpr std::array<std::string_view, 3> light_kind_names{"point", "directional", "spot"};
inline constexpr std::array<std::size_t, 3> wrap_codes{10497, 33071, 33648};
/// By Mipmaps, and then by Filter.
inline constexpr std::array<std::size_t, 6> filter_codes{9987, 9986, 9985, 9984, 9729, 9728};

constexpr std::size_t filter_code(Filter filter, Mipmaps mipmaps) {
    return filter_codes[raw(mipmaps) * std::size_t{2} + raw(filter)];
}

/// The accessor type with that many components: 1 to 4, or 16.
constexpr std::string_view type_name(std::size_t components) {
    constexpr std::array<std::string_view, 4> vectors{"SCALAR", "VEC2", "VEC3", "VEC4"};
    return components <= vectors.size() ? vectors[components - 1] : "MAT4";
}

/// Stands for a camera with no far plane. Products with it still fit a float.
inline constexpr float endless_far = 1e30F;

/// glTF's colours are linear. Alpha is linear on both sides.
inline Color to_srgb(Vec4 color) {
    for (int channel = 0; channel < 3; ++channel) {
        const double linear = color[channel];
        color[channel] =
            static_cast<float>(linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055);
    }
    return color;
}

inline Vec4 to_linear(Color color) {
    for (int channel = 0; channel < 3; ++channel) {
        const double srgb = color[channel];
        color[channel] = static_cast<float>(srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4));
    }
    return color;
}

}  // namespace diorama::server::gltf
