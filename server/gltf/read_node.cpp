#include "server/gltf/read_node.hpp"

#include <glm/common.hpp>
#include <glm/trigonometric.hpp>

#include "protocol/edit/entities.hpp"
#include "protocol/support.hpp"
#include "server/gltf/buffers.hpp"

namespace diorama::server::gltf {
namespace {

constexpr std::array<std::string_view, 2> projection_names{"perspective", "orthographic"};

/// The batch would refuse it too, but could not say where in the model it is.
Entity checked_entity(const Field& place, EntityData data) {
    Entity entity{.data = std::move(data)};
    if (const auto valid = protocol::check_entity_values(entity); !valid) place.fail(valid.error());
    return entity;
}

}  // namespace

std::string read_name(const Field& holder) {
    const std::string_view name = holder["name"].text();
    if (const auto fits = check_limit(name.size(), limits::name_bytes, "bytes in a name"); !fits) {
        holder["name"].fail(fits.error());
    }
    return std::string{name};
}

PoseAndRemainder read_transform(const Field& node) {
    if (const auto given = grouped<Mat4>(node["matrix"].numbers(16)); !given.empty()) {
        glm::dmat4 matrix{given.front()};
        for (int column = 0; column < 4; ++column) {
            const double wanted = column == 3 ? 1 : 0;
            if (std::abs(std::exchange(matrix[column].w, wanted) - wanted) > 1e-4) {
                node["matrix"].fail("must be affine: its 4th, 8th, 12th and 16th numbers are 0, 0, 0 and 1");
            }
        }
        return decompose(matrix);
    }
    const Vec4 rotation = node["rotation"].vector(Vec4{0, 0, 0, 1});
    if (rotation == Vec4{0}) node["rotation"].fail("must not be a zero quaternion");
    return {{node["translation"].vector(Vec3{0}),
             {rotation.w, rotation.x, rotation.y, rotation.z},
             node["scale"].vector(Vec3{1})}};
}

std::optional<Metadata> read_extras(const Field& holder) {
    const Field extras = holder["extras"];
    if (!extras) return std::nullopt;
    Metadata metadata;
    if (extras.is_object()) {
        for (const auto& [key, value] : extras.members())
            metadata.entries.push_back({std::string{key}, {value.json()}});
    } else {
        metadata.entries.push_back({"extras", {extras.json()}});
    }
    std::size_t bytes = 0;
    bool fits = metadata.entries.size() <= limits::metadata_keys;
    for (const auto& [key, json] : metadata.entries) {
        bytes += key.size() + json.text.size();
        fits = fits && key.size() <= limits::name_bytes && bytes <= limits::metadata_bytes;
    }
    if (fits) return metadata;
    extras.fail("is over the limits of a node's metadata", Errc::limit_exceeded);
    return std::nullopt;
}

Entity read_camera(const Field& camera) {
    const std::size_t kind = camera["type"].required().choice(projection_names);
    const Field lens = camera[projection_names[kind]].required();
    Camera read{.projection = static_cast<Projection>(kind),
                .near = lens["znear"].required().number(1),
                .far = lens["zfar"].number(endless_far)};
    if (read.projection == Projection::perspective) {
        read.fov_y = glm::degrees(lens["yfov"].required().number(1));
    } else {
        read.height =
            static_cast<float>(std::min(2.0 * std::abs(lens["ymag"].required().number(1)), double{endless_far}));
    }
    return checked_entity(camera, read);
}

Entity read_light(const Field& light) {
    const Vec3 color = glm::clamp(light["color"].vector(Vec3{1}), 0.0F, 1.0F);
    Light read{.kind = static_cast<LightKind>(light["type"].required().choice(light_kind_names)),
               .color = glm::min(to_srgb({color, 1}), 1.0F),
               .intensity = light["intensity"].number(1),
               .range = light["range"].number(0)};
    if (read.kind == LightKind::spot) {
        // A right angle in radians can round to a little over 90 degrees.
        const auto half_angle = [&](std::string_view name, float otherwise) {
            return light["spot"][name] ? std::min(glm::degrees(light["spot"][name].number(0)), 90.0F) : otherwise;
        };
        read.inner_cone = half_angle("innerConeAngle", read.inner_cone);
        read.outer_cone = half_angle("outerConeAngle", read.outer_cone);
    }
    return checked_entity(light, read);
}

}  // namespace diorama::server::gltf
