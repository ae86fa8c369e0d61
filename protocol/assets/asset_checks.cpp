#include "protocol/assets/asset_checks.hpp"

#include <algorithm>
#include <cmath>
#include <diorama/limits.hpp>

#include "protocol/codec/asset_descriptions.hpp"
#include "protocol/codec/json_text.hpp"
#include "protocol/codec/reflection.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// Files hold matrices that were inverted in float32.
constexpr float affine_tolerance = 1e-3F;

Status require(bool holds, std::string_view field, std::string_view rule) {
    if (holds) return {};
    return invalid_field(field, rule);
}

Status within(std::string_view field, Status status) {
    if (status) return status;
    return std::move(status).error().in_field(field);
}

/// Fails at the first element that breaks the rule.
template <class T>
Status require_each(const std::vector<T>& values, std::string_view field, std::string_view rule, auto holds) {
    const auto broken = std::ranges::find_if_not(values, holds);
    if (broken == values.end()) return {};
    return invalid_field(path_step(static_cast<std::size_t>(broken - values.begin())), rule).in_field(field);
}

template <FloatTuple T>
bool is_finite(const T& value) {
    return std::ranges::all_of(to_floats(value), [](float number) { return std::isfinite(number); });
}

/// The rules that hold for every member: numbers are finite, and enums are known.
template <class T>
Status check_value(const T& value, std::string_view field) {
    if constexpr (std::is_same_v<T, float>) {
        return require(std::isfinite(value), field, "must be finite");
    } else if constexpr (FloatTuple<T>) {
        return require(is_finite(value), field, "must be finite");
    } else if constexpr (NamedEnum<T>) {
        return require(has_name(value), field, "is not a value that this version knows");
    } else if constexpr (is_instance<T, std::vector>) {
        using Element = typename T::value_type;
        if constexpr (FloatTuple<Element>) return require_each(value, field, "must be finite", is_finite<Element>);
    }
    return {};
}

template <Described T>
Status check_values(const T& value) {
    Status outcome;
    any_member<T>([&](auto member) { return !(outcome = check_value(value.*member.pointer, member.name)); });
    return outcome;
}

Status check_length(std::size_t length, std::size_t wanted, std::string_view field) {
    if (length == 0 || length == wanted) return {};
    return invalid_field(field, fmt::format("must have {} elements to match the positions, not {}", wanted, length));
}

Status check_morph_target(const MorphTarget& target, std::size_t vertices) {
    DIORAMA_TRY(check_values(target));
    DIORAMA_TRY(check_length(target.positions.size(), vertices, "positions"));
    DIORAMA_TRY(check_length(target.normals.size(), vertices, "normals"));
    return check_length(target.tangents.size(), vertices, "tangents");
}

Status check_skin(const Geometry& geometry) {
    DIORAMA_TRY(require(geometry.joints.empty() == geometry.weights.empty(), "joints", "and weights go together"));
    DIORAMA_TRY(check_length(geometry.joints.size(), 4 * geometry.positions.size(), "joints"));
    DIORAMA_TRY(check_length(geometry.weights.size(), geometry.positions.size(), "weights"));
    DIORAMA_TRY(require_each(geometry.joints, "joints", fmt::format("must be below {}", limits::joints),
                             [](std::uint16_t joint) { return joint < limits::joints; }));
    return require_each(geometry.weights, "weights", "must not be negative", [](const Vec4& weights) {
        return std::min({weights.x, weights.y, weights.z, weights.w}) >= 0;
    });
}

Status check_corners(const Geometry& geometry) {
    const std::size_t vertices = geometry.positions.size();
    const std::size_t each = geometry.topology == Topology::triangles ? 3
                             : geometry.topology == Topology::lines   ? 2
                                                                      : 1;
    if (geometry.corner_count() % each != 0) {
        return invalid_field(geometry.indices.empty() ? "positions" : "indices",
                             fmt::format("must have a multiple of {} elements to make {}, not {}", each,
                                         enum_name(geometry.topology), geometry.corner_count()));
    }
    return require_each(geometry.indices, "indices", fmt::format("must be below {}, the number of positions", vertices),
                        [&](std::uint32_t index) { return index < vertices; });
}

Status check_texture(const Texture& texture) {
    DIORAMA_TRY(check_values(texture));
    DIORAMA_TRY(require(is_asset_id(texture.image), "image", "must be an asset's id"));
    return require(texture.uv_set <= 1, "uv_set", "must be 0 or 1");
}

bool is_affine(const Mat4& matrix) {
    return std::max({std::abs(matrix[0].w), std::abs(matrix[1].w), std::abs(matrix[2].w), std::abs(matrix[3].w - 1)}) <=
           affine_tolerance;
}

}  // namespace

Status check_asset(const Geometry& geometry) {
    const std::size_t vertices = geometry.positions.size();
    DIORAMA_TRY(check_values(geometry));
    DIORAMA_TRY(require(vertices > 0, "positions", "is required"));
    DIORAMA_TRY(check_length(geometry.normals.size(), vertices, "normals"));
    DIORAMA_TRY(check_length(geometry.tangents.size(), vertices, "tangents"));
    DIORAMA_TRY(check_length(geometry.uv0.size(), vertices, "uv0"));
    DIORAMA_TRY(check_length(geometry.uv1.size(), vertices, "uv1"));
    DIORAMA_TRY(check_length(geometry.colors.size(), vertices, "colors"));
    DIORAMA_TRY(check_skin(geometry));
    DIORAMA_TRY(check_corners(geometry));
    DIORAMA_TRY(check_limit(geometry.morph_targets.size(), limits::morph_weights, "morph targets"));
    for (std::size_t index = 0; index < geometry.morph_targets.size(); ++index) {
        const auto checked = check_morph_target(geometry.morph_targets[index], vertices);
        DIORAMA_TRY(within("morph_targets", within(path_step(index), checked)));
    }
    return require(geometry.point_size > 0 && geometry.point_size <= point_size_max, "point_size",
                   fmt::format("must be above 0, up to {}", point_size_max));
}

Status check_asset(const Surface& surface) {
    DIORAMA_TRY(check_values(surface));
    DIORAMA_TRY(check_limit(surface.name.size(), limits::name_bytes, "bytes in a name"));
    DIORAMA_TRY(require(is_utf8(surface.name), "name", "must be UTF-8"));
    Status textures;
    any_member<Surface>([&](auto member) {
        const auto& field = surface.*member.pointer;
        if constexpr (std::is_same_v<decltype(field), const std::optional<Texture>&>) {
            if (field) textures = within(member.name, check_texture(*field));
        }
        return !textures;
    });
    DIORAMA_TRY(textures);
    const Vec3& emissive = surface.emissive;
    DIORAMA_TRY(require(std::min({emissive.x, emissive.y, emissive.z}) >= 0, "emissive", "must not be negative"));
    DIORAMA_TRY(require(surface.emissive_strength >= 0, "emissive_strength", "must not be negative"));
    DIORAMA_TRY(require(surface.alpha_cutoff >= 0, "alpha_cutoff", "must not be negative"));
    return require(surface.occlusion_strength >= 0 && surface.occlusion_strength <= 1, "occlusion_strength",
                   "must be from 0 to 1");
}

Status check_asset(const Matrices& matrices) {
    DIORAMA_TRY(require(!matrices.matrices.empty(), "matrices", "is required"));
    DIORAMA_TRY(check_limit(matrices.matrices.size(), limits::instances, "matrices in an asset"));
    DIORAMA_TRY(check_values(matrices));
    return require_each(matrices.matrices, "matrices", "must be affine: column-major, with a last row of 0, 0, 0, 1",
                        is_affine);
}

}  // namespace diorama::protocol
