/// Entities are what a node shows or sees with. A node may have several.
///
///     op::Attach{"lamp", {.name = "bulb", .data = Light{.intensity = 5}}}
#pragma once

#include <diorama/types.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace diorama {

enum class Shape : std::uint8_t { box, sphere, plane, cylinder, cone, grid, axes };

struct Material {
    Color color{1};
    bool unlit = false;
    float metallic = 0;
    float roughness = 0.5F;
    /// A Surface asset: the textures that the values above multiply, and the rarer settings.
    AssetId surface{};

    bool operator==(const Material&) const = default;
};

/// A built-in shape centred on its node, or a Geometry asset. `size` scales either.
struct Mesh {
    static constexpr std::string_view json_name = "mesh";
    Shape shape = Shape::box;
    Vec3 size{1};
    Material material{};
    std::vector<float> morph_weights{};
    /// Drawn in place of `shape`.
    AssetId geometry{};
    /// A Matrices asset: the mesh is drawn once for each, in its node's space.
    AssetId instances{};
    /// A skinned mesh follows these nodes, and not its own. `inverse_binds` is a Matrices asset with one for each.
    std::vector<NodeId> joints{};
    AssetId inverse_binds{};

    bool operator==(const Mesh&) const = default;
};

/// A rectangle from (0, 0) to its node's size.
struct Sprite {
    static constexpr std::string_view json_name = "sprite";
    Color color{1};
    /// A PNG or JPEG asset, which `color` multiplies.
    AssetId texture{};
    /// The part of the texture that is shown, in fractions of it, from its top left corner.
    Vec2 region_origin{0};
    Vec2 region_size{1};

    bool operator==(const Sprite&) const = default;
};

enum class Projection : std::uint8_t { perspective, orthographic, pinhole };

struct Camera {
    static constexpr std::string_view json_name = "camera";
    Projection projection = Projection::perspective;
    float fov_y = 60;  ///< Perspective only.
    float height = 2;  ///< Orthographic only.
    float near = 0.1F;
    float far = 1000;
    /// Pinhole only: pixels from the top left corner of the frame, so the first pixel's centre is (0.5, 0.5).
    float fx = 0;
    float fy = 0;
    float cx = 0;
    float cy = 0;

    bool operator==(const Camera&) const = default;
};

enum class LightKind : std::uint8_t { point, directional, spot };

/// Directional and spot lights shine down their node's -Z.
struct Light {
    static constexpr std::string_view json_name = "light";
    LightKind kind = LightKind::point;
    Color color{1};
    float intensity = 1;
    float range = 0;       ///< 0 is unlimited.
    float inner_cone = 0;  ///< The spot's half-angles.
    float outer_cone = 45;

    bool operator==(const Light&) const = default;
};

/// At a particle's birth, a quantity is base + variance * U, with U uniform in [-1, 1] for each component.
template <class T>
struct Varied {
    T base{0};
    T variance{0};

    bool operator==(const Varied&) const = default;
};

enum class EmitterMode : std::uint8_t { gravity, radius };
enum class ParticleSpace : std::uint8_t { world, parent, local };

/// A source of particles. Only the emitter travels: particles.hpp simulates it the same way everywhere.
struct Emitter {
    static constexpr std::string_view json_name = "emitter";
    EmitterMode mode = EmitterMode::gravity;
    ParticleSpace space = ParticleSpace::world;
    std::uint32_t seed = 0;
    std::uint32_t max_particles = 100;
    std::optional<float> rate{};      ///< Births a second. By default, max_particles / lifespan.base.
    std::optional<float> duration{};  ///< Seconds of emission. By default, endless.
    Varied<float> lifespan{1};
    Varied<Vec3> offset{};
    Varied<Color> start_color{Color{1}};
    Varied<Color> end_color{Color{1}};
    Varied<float> start_size{0.1F};
    Varied<float> end_size{0.1F};
    Varied<float> start_spin{};
    Varied<float> end_spin{};

    // Gravity mode
    Varied<Vec3> direction{Vec3{0, 1, 0}};
    Varied<float> speed{1};
    Vec3 gravity{0};
    Varied<float> radial_acceleration{};
    Varied<float> tangential_acceleration{};

    // Radius mode
    Varied<float> angle{};
    Varied<float> degrees_per_second{};
    Varied<float> start_radius{1};
    Varied<float> end_radius{1};

    // Scene times, set by the server
    double started_at = 0;
    std::optional<double> paused_at{};

    /// How long the emitter has run when the scene's time is `scene_time`.
    [[nodiscard]] double clock(double scene_time) const { return paused_at.value_or(scene_time) - started_at; }

    bool operator==(const Emitter&) const = default;
};

using EntityData = std::variant<std::monostate, Mesh, Sprite, Camera, Light, Emitter>;

struct Entity {
    /// In a command: an id that the client minted, or 0 to let the server choose.
    EntityId id{};
    /// Optional, and unique on its node.
    std::string name{};
    EntityData data{};

    bool operator==(const Entity&) const = default;
};

/// A node's entities, in the order they were attached.
struct Entities {
    std::vector<Entity> items;

    bool operator==(const Entities&) const = default;
};

}  // namespace diorama
