/// Assets are the large, unchanging parts of a scene: geometry, images, surfaces and lists of matrices.
/// An asset is a run of bytes, and its id is their SHA-256. Entities refer to assets by id.
///
///     Geometry triangle{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
///     Bytes bytes = encode(triangle).value();
///     Mesh mesh{.geometry = asset_id(bytes)};
///
/// An image is a PNG or JPEG file as it is. Any other bytes are an opaque file, such as a model to import.
/// These functions keep no state, so any thread may call them.
#pragma once

#include <diorama/result.hpp>
#include <diorama/types.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace diorama {

using Bytes = std::vector<std::uint8_t>;
using Vec4 = glm::vec4;

enum class AssetKind : std::uint8_t { file, image, geometry, surface, matrices };

/// Lists, not strips: three indices make a triangle, and two a line. Front faces wind anticlockwise.
enum class Topology : std::uint8_t { triangles, lines, points };

/// Offsets that are added to the vertices, times a mesh's morph weight. Each list is empty, or has one for each vertex.
struct MorphTarget {
    std::vector<Vec3> positions{};
    std::vector<Vec3> normals{};
    std::vector<Vec3> tangents{};

    bool operator==(const MorphTarget&) const = default;
};

/// A mesh, a set of lines or a point cloud. Only `positions` is required. The other lists are empty or complete.
struct Geometry {
    Topology topology = Topology::triangles;
    std::vector<Vec3> positions{};
    /// Without them, triangles are shaded flat.
    std::vector<Vec3> normals{};
    /// w is 1 or -1: the bitangent is cross(normal, tangent) * w.
    std::vector<Vec4> tangents{};
    /// (0, 0) is the top left corner of an image.
    std::vector<Vec2> uv0{};
    std::vector<Vec2> uv1{};
    /// Linear RGBA, unlike a Color.
    std::vector<Vec4> colors{};
    /// Four for each vertex: positions in Mesh::joints. Given together with `weights`.
    std::vector<std::uint16_t> joints{};
    /// Not negative. They are scaled to add up to 1.
    std::vector<Vec4> weights{};
    /// Without them, the vertices are taken in order.
    std::vector<std::uint32_t> indices{};
    std::vector<MorphTarget> morph_targets{};
    /// In pixels.
    float point_size = 1;

    /// How many vertices are drawn, repeats included.
    [[nodiscard]] std::size_t corner_count() const { return indices.empty() ? positions.size() : indices.size(); }
    /// The vertex at a corner.
    [[nodiscard]] std::size_t vertex_at(std::size_t corner) const { return indices.empty() ? corner : indices[corner]; }
    [[nodiscard]] std::size_t triangle_count() const {
        return topology == Topology::triangles ? corner_count() / 3 : 0;
    }

    bool operator==(const Geometry&) const = default;
};

enum class Wrap : std::uint8_t { repeat, clamp, mirror };
enum class Filter : std::uint8_t { linear, nearest };
/// How a distant texture chooses among its mipmaps.
enum class Mipmaps : std::uint8_t { linear, nearest, none };

/// An image, and how it is laid on a surface.
struct Texture {
    /// A PNG or JPEG asset.
    AssetId image{};
    std::uint8_t uv_set = 0;  ///< 0 or 1.
    Wrap wrap_u = Wrap::repeat;
    Wrap wrap_v = Wrap::repeat;
    Filter mag_filter = Filter::linear;
    Filter min_filter = Filter::linear;
    Mipmaps mipmaps = Mipmaps::linear;
    /// Coordinates are scaled, rotated and then offset, as in glTF's KHR_texture_transform, but in degrees.
    Vec2 offset{0};
    float rotation = 0;
    Vec2 scale{1};

    bool operator==(const Texture&) const = default;
};

enum class AlphaMode : std::uint8_t {
    opaque,  ///< Alpha is ignored.
    mask,    ///< What is below `alpha_cutoff` is cut away.
    blend,
};

/// The rest of glTF's metallic-roughness material. A Material holds the factors that the first two textures multiply.
struct Surface {
    std::string name{};
    /// sRGB, with linear alpha.
    std::optional<Texture> base_color_texture{};
    /// Roughness in green, and metalness in blue.
    std::optional<Texture> metallic_roughness_texture{};
    /// In tangent space.
    std::optional<Texture> normal_texture{};
    float normal_scale = 1;
    /// In red.
    std::optional<Texture> occlusion_texture{};
    float occlusion_strength = 1;
    /// sRGB.
    std::optional<Texture> emissive_texture{};
    /// Linear RGB. The light given off is emissive * emissive_strength * emissive_texture.
    Vec3 emissive{0};
    float emissive_strength = 1;
    AlphaMode alpha_mode = AlphaMode::opaque;
    float alpha_cutoff = 0.5F;
    bool double_sided = false;

    /// The images of its textures, each once.
    [[nodiscard]] std::vector<AssetId> images() const;

    bool operator==(const Surface&) const = default;
};

/// Affine matrices: a mesh's instances, or a skin's inverse bind matrices.
struct Matrices {
    std::vector<Mat4> matrices{};

    bool operator==(const Matrices&) const = default;
};

/// Equal values give equal bytes, which are a FlatBuffer of schemas/assets.fbs.
/// They fail with `invalid_argument`, naming the field, or with `limit_exceeded`.
Result<Bytes> encode(const Geometry& geometry);
Result<Bytes> encode(const Surface& surface);
Result<Bytes> encode(const Matrices& matrices);

/// What they return is safe to use: lengths agree, indices are in range, and numbers are finite.
/// They fail as encode() does, or with `malformed`.
Result<Geometry> decode_geometry(std::span<const std::uint8_t> bytes);
Result<Surface> decode_surface(std::span<const std::uint8_t> bytes);
Result<Matrices> decode_matrices(std::span<const std::uint8_t> bytes);

/// What the first few bytes claim to be. The rest may still be wrong.
AssetKind kind_of(std::span<const std::uint8_t> bytes);
std::string_view to_string(AssetKind kind);

AssetId asset_id(std::span<const std::uint8_t> bytes);
/// True for 64 lower-case hexadecimal digits.
bool is_asset_id(std::string_view text);

}  // namespace diorama
