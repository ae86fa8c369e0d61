#include "server/render/look.hpp"

#include "protocol/support.hpp"
#include "server/assets/library.hpp"

namespace diorama::server::drawing {
namespace {

/// From (0, 0) to (1, 1), blended, and seen from both sides.
Look flat_look(LookKind kind) {
    static const auto quad = std::make_shared<const LoadedGeometry>(
        prepare_geometry("quad", {.positions = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}},
                                  .uv0 = {{0, 1}, {1, 1}, {1, 0}, {0, 0}},
                                  .indices = {0, 1, 2, 0, 2, 3}}));
    return {.kind = kind, .geometry = quad, .surface = {.alpha_mode = AlphaMode::blend, .double_sided = true}};
}

std::optional<float> flat_span_of(const Look& look) {
    const Geometry& geometry = *look.geometry;
    const Surface& surface = look.surface;
    if (geometry.topology != Topology::triangles || geometry.normals.empty() || !geometry.colors.empty() ||
        surface.alpha_mode != AlphaMode::opaque || surface.double_sided || surface.base_color_texture ||
        surface.metallic_roughness_texture || surface.normal_texture || surface.occlusion_texture ||
        surface.emissive_texture) {
        return std::nullopt;
    }
    float longest = 0;
    for (std::size_t corner = 0; corner < geometry.corner_count(); ++corner) {
        const std::size_t from = geometry.vertex_at(corner);
        const std::size_t to = geometry.vertex_at(corner % 3 == 2 ? corner - 2 : corner + 1);
        if (geometry.normals[from] != geometry.normals[to]) return std::nullopt;
        longest = std::max(longest, glm::distance(geometry.positions[from], geometry.positions[to]));
    }
    return longest;
}

}  // namespace

const Look& particle_look() {
    static const Look look = flat_look(LookKind::particle);
    return look;
}

Result<std::shared_ptr<const Look>> Looks::of(const Mesh& mesh) {
    const Material& material = mesh.material;
    Key key{.shape = mesh.shape,
            .unlit = material.unlit,
            .translucent = material.surface.empty() && material.color.a < 1,
            .geometry = mesh.geometry,
            .surface_or_image = material.surface};
    if (const auto known = shared_.find(key); known != shared_.end()) return known->second.lock();

    Look look{.geometry = built_in(mesh.shape)};
    if (!mesh.geometry.empty()) {
        DIORAMA_LET(geometry, assets_.geometry(mesh.geometry));
        look.geometry = std::move(geometry);
    }
    if (!material.surface.empty()) {
        DIORAMA_LET(surface, assets_.surface(material.surface));
        look.surface = *surface;
    }
    if (key.translucent) look.surface.alpha_mode = AlphaMode::blend;
    look.lit = !material.unlit && (look.geometry->topology == Topology::triangles || !look.geometry->normals.empty());
    look.flat_span = flat_span_of(look);
    return share(std::move(key), std::move(look));
}

std::shared_ptr<const Look> Looks::of(const Sprite& sprite) {
    Key key{.kind = LookKind::sprite, .surface_or_image = sprite.texture};
    if (const auto known = shared_.find(key); known != shared_.end()) return known->second.lock();

    Look look = flat_look(LookKind::sprite);
    if (!sprite.texture.empty()) {
        look.surface.base_color_texture = {.image = sprite.texture, .wrap_u = Wrap::clamp, .wrap_v = Wrap::clamp};
    }
    return share(std::move(key), std::move(look));
}

std::shared_ptr<const Look> Looks::share(Key key, Look look) {
    look.serial = next_serial_++;
    const auto entry = shared_.try_emplace(std::move(key)).first;
    const auto forget = [this, entry](const Look* unused) {
        shared_.erase(entry);
        delete unused;
    };
    std::shared_ptr<const Look> result{new Look{std::move(look)}, forget};
    entry->second = result;
    return result;
}

}  // namespace diorama::server::drawing
