// What things must have in common to be drawn by one call.
#pragma once

#include <diorama/result.hpp>
#include <map>
#include <memory>

#include "server/assets/loaded.hpp"

namespace diorama::server {
class AssetLibrary;
}

namespace diorama::server::drawing {

enum class LookKind : std::uint8_t { mesh, sprite, particle };

/// All of an appearance but its transform, colour, metalness, roughness and sprite region.
struct Look {
    LookKind kind = LookKind::mesh;
    std::shared_ptr<const LoadedGeometry> geometry{};
    Surface surface{};
    bool lit = false;
    /// The longest edge, if the look is opaque and plain and every triangle is flat. Light then varies across a
    /// triangle only as the direction to the eye does.
    std::optional<float> flat_span{};
    /// Orders the looks of one scene by age.
    std::uint32_t serial = 0;

    [[nodiscard]] bool blends() const { return surface.alpha_mode == AlphaMode::blend; }
    [[nodiscard]] bool casts_shadow() const { return !blends() && geometry->topology == Topology::triangles; }
};

const Look& particle_look();

/// Gives things that look alike the same Look, for as long as one of them holds it. It must outlive its looks.
class Looks {
public:
    explicit Looks(AssetLibrary& assets) : assets_{assets} {}

    Result<std::shared_ptr<const Look>> of(const Mesh& mesh);
    std::shared_ptr<const Look> of(const Sprite& sprite);

private:
    struct Key {
        LookKind kind = LookKind::mesh;
        Shape shape = Shape::box;
        bool unlit = false;
        bool translucent = false;
        AssetId geometry{};
        AssetId surface_or_image{};

        auto operator<=>(const Key&) const = default;
    };

    std::shared_ptr<const Look> share(Key key, Look look);

    AssetLibrary& assets_;
    std::map<Key, std::weak_ptr<const Look>> shared_;
    std::uint32_t next_serial_ = 0;
};

}  // namespace diorama::server::drawing
