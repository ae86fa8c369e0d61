#include "server/gltf/write_geometry.hpp"

#include <glm/common.hpp>
#include <glm/geometric.hpp>

namespace diorama::server::gltf {
namespace {

template <class T>
std::size_t vertex_accessor(GlbWriter& glb, const std::vector<T>& values, bool bounded = false) {
    return glb.add_accessor(values, {Component::f32, T::length(), Use::vertices, bounded});
}

std::vector<Vec3> scaled(std::vector<Vec3> points, Vec3 size) {
    for (Vec3& point : points) point *= size;
    return points;
}

/// Normals or tangents, stretched and brought back to unit length. Their morph offsets get the same treatment.
class Directions {
public:
    template <class T>
    Directions(const std::vector<T>& given, glm::dvec3 stretch) : stretch_{stretch} {
        for (const T& direction : given) {
            const glm::dvec3 stretched = glm::dvec3{direction} * stretch;
            const double length = glm::length(stretched);
            // One that is near enough is left alone, so that exporting an import changes no vertex.
            shrink_.push_back(length == 0 || std::abs(length - 1) < 1e-6 ? 1 : 1 / length);
            units.push_back(length == 0 ? Vec3{0, 1, 0} : Vec3{stretched * shrink_.back()});
        }
    }

    [[nodiscard]] std::vector<Vec3> offsets(std::vector<Vec3> given) const {
        given.resize(given.empty() ? 0 : units.size());
        for (std::size_t at = 0; at < given.size(); ++at) given[at] = glm::dvec3{given[at]} * stretch_ * shrink_[at];
        return given;
    }

    std::vector<Vec3> units;

private:
    glm::dvec3 stretch_;
    std::vector<double> shrink_;
};

/// A vertex may name a joint only once, and joint 0 wherever it has no weight.
void write_influences(GlbWriter& glb, const Geometry& geometry, Object& attributes) {
    auto joints = geometry.joints;
    auto weights = geometry.weights;
    for (std::size_t vertex = 0; vertex < weights.size(); ++vertex) {
        const std::span own{&joints[4 * vertex], 4};
        for (int at = 3; at >= 0; --at) {
            const auto first = static_cast<int>(std::ranges::find(own, own[at]) - own.begin());
            if (first != at) weights[vertex][first] += std::exchange(weights[vertex][at], 0);
            if (weights[vertex][at] == 0) own[at] = 0;
        }
    }
    attributes.value("JOINTS_0", glb.add_accessor(joints, {Component::u16, 4, Use::vertices}))
        .value("WEIGHTS_0", vertex_accessor(glb, weights));
}

void write_surface_attributes(GlbWriter& glb, const Geometry& geometry, std::size_t uv_sets, Object& attributes) {
    const std::size_t own_sets = !geometry.uv1.empty() ? 2 : (geometry.uv0.empty() ? 0 : 1);
    const std::size_t sets = std::max(uv_sets, own_sets);
    for (std::size_t set = 0; set < sets; ++set) {
        auto coordinates = set == 0 ? geometry.uv0 : geometry.uv1;
        coordinates.resize(geometry.positions.size(), Vec2{0});
        attributes.value(fmt::format("TEXCOORD_{}", set), vertex_accessor(glb, coordinates));
    }
    auto colors = geometry.colors;
    for (Vec4& color : colors) color = glm::clamp(color, 0.0F, 1.0F);
    if (!colors.empty()) attributes.value("COLOR_0", vertex_accessor(glb, colors));
}

std::optional<std::size_t> write_indices(GlbWriter& glb, const Geometry& geometry) {
    if (geometry.indices.empty()) return std::nullopt;
    // The index 65535 would restart the primitive.
    if (geometry.positions.size() > UINT16_MAX)
        return glb.add_accessor(geometry.indices, {Component::u32, 1, Use::indices});
    const std::vector<std::uint16_t> narrow(geometry.indices.begin(), geometry.indices.end());
    return glb.add_accessor(narrow, {Component::u16, 1, Use::indices});
}

}  // namespace

Object write_geometry(GlbWriter& glb, const Geometry& geometry, const PrimitiveNeeds& needs) {
    const glm::dvec3 size{needs.size};
    const Directions normals{geometry.normals, {size.y * size.z, size.x * size.z, size.x * size.y}};
    const Directions tangents{geometry.normals.empty() ? std::vector<Vec4>{} : geometry.tangents, size};
    const auto add = [&](Object& to, std::string_view name, const auto& values) {
        if (!values.empty()) to.value(name, vertex_accessor(glb, values, name == "POSITION"));
    };

    std::vector<Vec4> handed;
    handed.reserve(tangents.units.size());
    for (const Vec3& unit : tangents.units) handed.emplace_back(unit, geometry.tangents[handed.size()].w < 0 ? -1 : 1);
    Object attributes;
    add(attributes, "POSITION", scaled(geometry.positions, needs.size));
    add(attributes, "NORMAL", normals.units);
    add(attributes, "TANGENT", handed);
    write_surface_attributes(glb, geometry, needs.uv_sets, attributes);
    if (needs.skinned) write_influences(glb, geometry, attributes);

    std::vector<std::string> targets;
    for (const MorphTarget& target : geometry.morph_targets) {
        Object offsets;
        add(offsets, "POSITION", scaled(target.positions, needs.size));
        add(offsets, "NORMAL", normals.offsets(target.normals));
        add(offsets, "TANGENT", tangents.offsets(target.tangents));
        if (offsets.empty()) add(offsets, "POSITION", std::vector(geometry.positions.size(), Vec3{0}));
        targets.push_back(offsets.json());
    }
    if (geometry.point_size != 1) glb.warnings.add("the size of points was left out, because glTF has none");

    constexpr std::array modes{Mode::triangles, Mode::lines, Mode::points};
    return Object{}
        .object("attributes", attributes)
        .value("indices", write_indices(glb, geometry))
        .unless_default<int>("mode", raw(modes[raw(geometry.topology)]), raw(Mode::triangles))
        .list("targets", targets);
}

}  // namespace diorama::server::gltf
