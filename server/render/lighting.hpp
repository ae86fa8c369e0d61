// Chooses a frame's lights, and fits its shadow maps.
#pragma once

#include "server/render/scenery.hpp"
#include "server/render/viewpoint.hpp"

namespace diorama::server::drawing {

inline constexpr int shadow_map_side = 2048;
inline constexpr std::size_t most_cascades = 3;

struct Lighting {
    /// The first directional light, which alone casts a shadow.
    std::optional<PlacedLight> sun{};
    std::vector<PlacedLight> lamps{};
};

/// Drops the lights that cannot reach the view, and past the limit, those that are dimmest at the eye.
Lighting choose_lights(std::vector<PlacedLight> lights, const Viewpoint& view);

/// The shadow map of one range of depths from the camera.
struct Cascade {
    /// From the world to the map's clip space, whose depth rises from 0 to 1 away from the sun.
    glm::dmat4 clip{1};
    /// The depth from the camera at which the next one takes over.
    float end = 0;
    /// In the world's units.
    float texel_size = 0;

    /// Holds all that can cast a shadow into the map.
    [[nodiscard]] Frustum caster_frustum() const;
};

/// Near to far, covering what the view shows of `receivers`. A subject that is seen from outside needs only one.
std::vector<Cascade> fit_cascades(const Vec3& sun_direction, const Bounds& receivers, const Viewpoint& view);

}  // namespace diorama::server::drawing
