/// What to ask of the renderer and of spatial queries, and what they answer. docs/rendering.md gives the details.
///
///     Shot shot{.camera = "eye", .width = 640, .height = 480, .images = {{RenderOutput::depth, ImageFormat::raw}}};
#pragma once

#include <diorama/entity.hpp>
#include <diorama/node.hpp>
#include <optional>
#include <vector>

namespace diorama {

enum class RenderOutput : std::uint8_t {
    color,    ///< sRGB RGBA8, with straight alpha.
    depth,    ///< float32 distance along the view axis, or 0 where nothing is.
    ids,      ///< The node's id as uint64, or 0 where nothing is.
    normals,  ///< Three float32 in world space, or zeros where nothing is.
};

/// `raw` and `npy` have the top row first, and are little-endian. `png` and `jpeg` are for colour.
enum class ImageFormat : std::uint8_t { raw, png, jpeg, npy };

struct ImageKind {
    RenderOutput output = RenderOutput::color;
    ImageFormat format = ImageFormat::png;

    bool operator==(const ImageKind&) const = default;
};

/// One viewpoint. With neither `camera` nor `pose`, it frames the whole scene.
struct Shot {
    /// The node to look from, with its camera entity or else a default lens.
    NodeRef camera{};
    /// A world pose to look from instead. Its scale is ignored.
    std::optional<Pose> pose{};
    /// Replaces the node's camera entity.
    std::optional<Camera> lens{};
    std::uint32_t width = 1280;
    std::uint32_t height = 720;
    /// By default, colour as PNG.
    std::vector<ImageKind> images{};

    // These affect colour alone.
    std::uint32_t samples = 4;  ///< 1 or 4.
    Color background{0.13F, 0.14F, 0.17F, 1};
    float exposure = 1;
    float environment = 1;  ///< The strength of the default environment light.
    bool shadows = true;
    bool tone_mapping = true;
    std::uint32_t jpeg_quality = 90;
};

struct Image {
    ImageKind kind{};
    std::vector<std::uint8_t> data{};
};

/// The answer to one Shot.
struct Picture {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    Mat4 camera_to_world{1};
    /// From the camera's space to OpenGL's clip space.
    Mat4 projection{1};
    /// In pixels from the image's top left corner. Zero for an orthographic camera.
    Vec2 focal_length{0};
    Vec2 principal_point{0};
    std::vector<Image> images{};
    std::uint32_t draw_calls = 0;
};

/// In world space.
struct Ray {
    Vec3 origin{0};
    Vec3 direction{0, 0, -1};
};

/// The nearest triangle along a ray. `node` is the root if there is none.
struct Hit {
    NodeId node{};
    EntityId entity{};
    float distance = 0;
    Vec3 position{0};
    Vec3 normal{0};
};

/// Aligned with the world's axes.
struct Box {
    Vec3 min{0};
    Vec3 max{0};

    bool operator==(const Box&) const = default;
};

}  // namespace diorama
