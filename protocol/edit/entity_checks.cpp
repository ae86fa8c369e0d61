#include <diorama/limits.hpp>
#include <glm/common.hpp>

#include "protocol/assets/references.hpp"
#include "protocol/edit/checks.hpp"
#include "protocol/edit/entities.hpp"

namespace diorama::protocol {
namespace {

Status require(bool holds, std::string_view field, std::string_view rule) {
    if (holds) return {};
    return invalid_field(field, rule);
}

template <class T>
Status check_fraction(const T& value, std::string_view field) {
    return require(glm::clamp(value, 0.0F, 1.0F) == value, field, "must be from 0 to 1");
}

Status check_at_most(double value, double limit, std::string_view field) {
    if (value <= limit) return {};
    return make_error(Errc::limit_exceeded, "{:g} is over the limit of {:g}", value, limit).in_field(field);
}

Status check(std::monostate /*none*/) { return invalid_field("type", "is required"); }

Status check(const Mesh& mesh) {
    DIORAMA_TRY(require(glm::abs(mesh.size) == mesh.size, "size", "must not be negative"));
    DIORAMA_TRY(check_fraction(mesh.material.color, "material.color"));
    DIORAMA_TRY(check_fraction(mesh.material.metallic, "material.metallic"));
    DIORAMA_TRY(check_fraction(mesh.material.roughness, "material.roughness"));
    DIORAMA_TRY(require(mesh.joints.empty() || mesh.instances.empty(), "instances", "cannot be combined with joints"));
    DIORAMA_TRY(check_limit(mesh.joints.size(), limits::joints, "joints"));
    return check_limit(mesh.morph_weights.size(), limits::morph_weights, "morph weights");
}

Status check(const Sprite& sprite) {
    // Room for the rounding in fractions that add up to 1.
    constexpr float edge = 1.00001F;
    const Vec2 end = sprite.region_origin + sprite.region_size;
    DIORAMA_TRY(check_fraction(sprite.region_origin, "region_origin"));
    DIORAMA_TRY(check_fraction(sprite.region_size, "region_size"));
    DIORAMA_TRY(require(end.x <= edge && end.y <= edge, "region_size", "must keep the region inside the texture"));
    return check_fraction(sprite.color, "color");
}

Status check(const Camera& camera) {
    DIORAMA_TRY(require(camera.fov_y > 0 && camera.fov_y < 180, "fov_y", "must be above 0 and below 180"));
    DIORAMA_TRY(require(camera.fx > 0 || camera.projection != Projection::pinhole, "fx", "must be above 0"));
    DIORAMA_TRY(require(camera.fy > 0 || camera.projection != Projection::pinhole, "fy", "must be above 0"));
    DIORAMA_TRY(require(camera.height > 0, "height", "must be above 0"));
    DIORAMA_TRY(require(camera.near > 0 || camera.projection == Projection::orthographic, "near", "must be above 0"));
    return require(camera.far > camera.near, "far", "must be above near");
}

Status check(const Light& light) {
    DIORAMA_TRY(check_fraction(light.color, "color"));
    DIORAMA_TRY(require(light.intensity >= 0, "intensity", "must not be negative"));
    DIORAMA_TRY(require(light.range >= 0, "range", "must not be negative"));
    DIORAMA_TRY(require(light.outer_cone > 0 && light.outer_cone <= 90, "outer_cone", "must be above 0, up to 90"));
    return require(light.inner_cone >= 0 && light.inner_cone <= light.outer_cone, "inner_cone",
                   "must be from 0 to outer_cone");
}

Status check(const Emitter& emitter) {
    const auto& lifespan = emitter.lifespan;
    DIORAMA_TRY(require(emitter.max_particles > 0, "max_particles", "must be above 0"));
    DIORAMA_TRY(check_at_most(emitter.max_particles, limits::particles_per_emitter, "max_particles"));
    DIORAMA_TRY(require(lifespan.base > 0, "lifespan.base", "must be above 0"));
    DIORAMA_TRY(check_at_most(lifespan.base + std::abs(lifespan.variance), limits::particle_lifespan_s, "lifespan"));
    const double rate = emitter.rate ? *emitter.rate : emitter.max_particles / double{lifespan.base};
    DIORAMA_TRY(require(rate > 0, "rate", "must be above 0"));
    DIORAMA_TRY(check_at_most(rate, limits::particle_rate_hz, "rate"));
    DIORAMA_TRY(require(emitter.duration.value_or(0) >= 0, "duration", "must not be negative"));
    DIORAMA_TRY(check_fraction(emitter.start_color.base, "start_color.base"));
    return check_fraction(emitter.end_color.base, "end_color.base");
}

Status check_assets(const AssetCheck* check, const Entity& entity) {
    std::string_view field;
    for_each_asset(entity, [&](const AssetReference& reference) { field = reference.field; });
    if (field.empty()) return {};
    if (check) return (*check)(entity);
    return Error{Errc::not_found, "this scene has no assets to refer to"}.in_field(field);
}

}  // namespace

Status check_entity_values(const Entity& entity) {
    DIORAMA_TRY(check_name(entity.name, "name"));
    return std::visit([](const auto& data) { return check(data); }, entity.data);
}

Status check_entity(const Transaction& transaction, const Entity& entity) {
    DIORAMA_TRY(check_entity_values(entity));
    return check_assets(transaction.check_assets, entity);
}

void hold_assets(const Transaction& transaction, const Batch& commands) {
    for_each_entity(commands,
                    [&](const Entity& entity) { static_cast<void>(check_assets(transaction.check_assets, entity)); });
}

}  // namespace diorama::protocol
