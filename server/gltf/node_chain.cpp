#include "server/gltf/node_chain.hpp"

#include <glm/ext/matrix_transform.hpp>

#include "protocol/model/rotation.hpp"
#include "protocol/model/shaped_world.hpp"
#include "protocol/model/world_values.hpp"
#include "server/gltf/decompose.hpp"

namespace diorama::server::gltf {
namespace {

/// A factor of a node's matrix: one of its own three values, or a fixed matrix.
using Factor = std::variant<Path, glm::dmat4>;
using Factors = std::vector<Factor>;

const glm::dmat4 unmoved{1};

void copy_part(Path part, const Pose& from, Pose& to) {
    if (part == Path::translation) to.position = from.position;
    if (part == Path::rotation) to.orientation = from.orientation;
    if (part == Path::scale) to.scale = from.scale;
}

Factors matrix_factors(const Attributes& attributes) {
    if (!protocol::shapes_world(attributes)) return {Path::translation, Path::rotation, Path::scale};
    const glm::dvec3 anchor = protocol::anchor_point(attributes);
    const glm::dmat4 before{attributes.pre_matrix.value_or(Mat4{1})};
    return {attributes.ignore_anchor ? glm::translate(before, anchor) : before,
            Path::translation,
            Path::rotation,
            glm::dmat4{protocol::rotation_2d_matrix(attributes)},
            Path::scale,
            glm::translate(protocol::inner_matrix(attributes), -anchor)};
}

/// Nothing if the parent is flat, because no child of it in glTF could be otherwise.
std::optional<Factors> component_factors(const protocol::SceneState& state, protocol::Slot slot) {
    const Attributes& attributes = *state.attributes[slot];
    const auto inverse = protocol::inverse_world(state, state.parents[slot]);
    if (!inverse) return std::nullopt;
    const auto above = protocol::world_parts(state, state.parents[slot]);
    const glm::dquat orientation{attributes.inherit_orientation ? above.orientation : no_rotation};
    const glm::dvec3 scale{attributes.inherit_scale ? above.scale : Vec3{1}};
    const glm::dmat3 undone = glm::dmat3{*inverse} * glm::mat3_cast(glm::normalize(orientation));

    constexpr double rounding = 1e-6;
    const bool uniform = glm::distance(scale, glm::dvec3{scale.x}) < rounding * std::abs(scale.x);
    if (uniform && glm::length(protocol::column_lengths(undone * scale.x - glm::dmat3{1})) < rounding) {
        return Factors{Path::translation, Path::rotation, Path::scale};
    }
    return Factors{Path::translation, glm::dmat4{undone}, Path::rotation, Path::scale,
                   glm::dmat4{protocol::diagonal(scale)}};
}

glm::dmat4 product(const Factors& factors, const Pose& pose) {
    glm::dmat4 matrix{1};
    for (const Factor& factor : factors) {
        Pose part;
        if (const auto* path = std::get_if<Path>(&factor)) copy_part(*path, pose, part);
        matrix *= std::holds_alternative<Path>(factor) ? matrix_of(part) : std::get<glm::dmat4>(factor);
    }
    return matrix;
}

std::vector<ChainLink> drivable_links(const Factors& factors, const Pose& pose) {
    std::vector<ChainLink> links;
    for (const Factor& factor : factors) {
        if (const auto* part = std::get_if<Path>(&factor)) {
            if (links.empty() || links.back().driven.none()) links.emplace_back();
            copy_part(*part, pose, links.back().pose);
            links.back().driven.set(raw(*part));
        } else {
            std::ranges::copy(links_of(std::get<glm::dmat4>(factor)), std::back_inserter(links));
        }
    }
    return links;
}

}  // namespace

std::vector<ChainLink> links_of(const glm::dmat4& matrix) {
    if (const auto pose = exact_pose(matrix)) return {{*pose}};
    const auto [outer, inner] = split_shear(matrix);
    return {{outer}, {{.orientation = inner}}};
}

Chain chain_of(const protocol::SceneState& state, protocol::Slot slot, bool from_world, bool animated) {
    const Attributes& attributes = *state.attributes[slot];
    const bool by_components = attributes.compose == Compose::components;
    auto factors = by_components ? component_factors(state, slot) : matrix_factors(attributes);
    if (!factors) return {links_of(glm::dmat4{protocol::world_matrix(state, slot)}), true, true};

    const bool cancels_parent =
        by_components && (factors->size() > 3 || !attributes.inherit_orientation || !attributes.inherit_scale);
    if (from_world) factors->insert(factors->begin(), glm::dmat4{protocol::world_matrix(state, state.parents[slot])});
    std::erase(*factors, Factor{unmoved});
    const Pose& pose = state.poses[slot];
    const bool plain = factors->size() == 3;
    return {animated || plain ? drivable_links(*factors, pose) : links_of(product(*factors, pose)), from_world,
            cancels_parent};
}

}  // namespace diorama::server::gltf
