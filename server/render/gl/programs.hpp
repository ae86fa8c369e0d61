// Compiles one shader program for each set of features that is drawn, so that none pays for what it does not use.
#pragma once

#include <array>
#include <unordered_map>

#include "server/render/draw_list.hpp"
#include "server/render/gl/objects.hpp"

namespace diorama::server::drawing {

/// The shaders see each as a macro, in capitals.
enum class Feature : std::uint8_t {
    // The maps come first, in the order of maps_of().
    base_color_map,
    metal_map,
    normal_map,
    occlusion_map,
    emissive_map,
    // Geometry
    triangles,
    points,
    normals,
    tangents,
    vertex_colors,
    skin,
    morphs,
    copies,
    sprite,
    particle,
    // Material
    double_sided,
    mask,
    blend,
    lit,
    corner_lit,
    // Pass
    environment,
    sun,
    shadow,
    lamps,
    tone_mapping,
    data_pass,
    shadow_pass,
};

class Features {
public:
    Features& set(Feature feature, bool on = true) {
        bits_ |= (on ? 1U : 0U) << raw(feature);
        return *this;
    }
    [[nodiscard]] bool has(Feature feature) const { return (bits_ >> raw(feature) & 1U) != 0; }
    [[nodiscard]] std::uint32_t bits() const { return bits_; }

private:
    std::uint32_t bits_ = 0;
};

inline constexpr std::size_t map_count = 5;

/// By texture unit.
inline std::array<const std::optional<Texture>*, map_count> maps_of(const Surface& surface) {
    return {&surface.base_color_texture, &surface.metallic_roughness_texture, &surface.normal_texture,
            &surface.occlusion_texture, &surface.emissive_texture};
}

/// The least that draws `batch` in a pass that has the features `pass`.
Features features_of(const DrawBatch& batch, Features pass);

/// A uniform that the program does not use is at -1, which OpenGL ignores.
struct Program {
    Object object;
    GLint clip_from_eye, handedness, point_size, copy_size, first_joint, morph_range, morph_layout;
    GLint map_transforms, map_offsets, alpha_cutoff, normal_scale, occlusion_strength, emissive;
};

class Programs {
public:
    /// The program is valid until the next call.
    Result<const Program*> with(Features features);

private:
    std::unordered_map<std::uint32_t, Program> compiled_;
};

}  // namespace diorama::server::drawing
