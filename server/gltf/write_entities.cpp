#include "server/gltf/write_entities.hpp"

#include <glm/common.hpp>
#include <glm/trigonometric.hpp>

#include "protocol/model/world_values.hpp"
#include "protocol/support.hpp"
#include "server/gltf/decompose.hpp"
#include "server/gltf/node_chain.hpp"

namespace diorama::server::gltf {
namespace {

Object orthographic_lens(const Camera& camera, Warnings& warnings) {
    if (camera.near < 0) warnings.add("a near plane behind its camera was moved to the camera, as glTF requires");
    const float half = std::max(camera.height / 2, std::numeric_limits<float>::min());
    return Object{}
        .value("xmag", half)
        .value("ymag", half)
        .value("znear", std::max(camera.near, 0.0F))
        .value("zfar", camera.far > 0 ? camera.far : 1);
}

Object perspective_lens(const Camera& camera, Warnings& warnings) {
    float fov_y = glm::radians(camera.fov_y);
    if (camera.projection == Projection::pinhole) {
        warnings.add("a pinhole camera became a perspective one, as if its principal point were the frame's centre");
        if (camera.cy > 0 && camera.fy > 0) fov_y = 2 * std::atan(camera.cy / camera.fy);
    }
    Object lens;
    lens.value("yfov", std::max(fov_y, std::numeric_limits<float>::min())).value("znear", camera.near);
    return camera.far < endless_far ? lens.value("zfar", camera.far) : lens;
}

Object camera_entry(const std::string& name, const Camera& camera, Warnings& warnings) {
    const bool flat = camera.projection == Projection::orthographic;
    const std::string_view type = flat ? "orthographic" : "perspective";
    return Object{}
        .text("name", name)
        .text("type", type)
        .object(type, flat ? orthographic_lens(camera, warnings) : perspective_lens(camera, warnings));
}

Object light_entry(const std::string& name, const Light& light) {
    Object entry;
    entry.text("name", name)
        .text("type", light_kind_names[raw(light.kind)])
        .unless_default("color", glm::min(Vec3{to_linear(light.color)}, 1.0F), Vec3{1})
        .unless_default("intensity", light.intensity, 1.0F);
    if (light.kind != LightKind::directional) entry.unless_default("range", light.range, 0.0F);
    if (light.kind != LightKind::spot) return entry;
    // glTF needs inner < outer <= pi/2, and the float nearest to pi/2 is above it.
    const float outer = std::clamp(glm::radians(light.outer_cone), 1e-6F, 1.5707962F);
    const float inner = std::min(glm::radians(light.inner_cone), std::nextafter(outer, 0.0F));
    return entry.object("spot", Object{}.value("innerConeAngle", inner).value("outerConeAngle", outer));
}

Geometry sprite_quad(const Sprite& sprite, Vec2 size) {
    Geometry quad{.indices = {0, 1, 2, 0, 2, 3}};
    for (const Vec2 corner : {Vec2{0, 0}, Vec2{1, 0}, Vec2{1, 1}, Vec2{0, 1}}) {
        quad.positions.emplace_back(corner * size, 0);
        quad.uv0.push_back(sprite.region_origin + sprite.region_size * Vec2{corner.x, 1 - corner.y});
    }
    return quad;
}

std::size_t add_chain(GlbWriter& glb, std::optional<std::size_t> parent, const Mat4& matrix) {
    for (const ChainLink& link : links_of(glm::dmat4{matrix})) parent = glb.add_node(parent, link.pose);
    return parent.value_or(0);
}

/// Empty if one of them shears.
Object instance_attributes(GlbWriter& glb, const Matrices& instances) {
    std::vector<Vec3> positions;
    std::vector<Vec4> orientations;
    std::vector<Vec3> scales;
    for (const Mat4& matrix : instances.matrices) {
        const auto pose = exact_pose(glm::dmat4{matrix});
        if (!pose) return {};
        const Quat& turn = pose->orientation;
        positions.push_back(pose->position);
        orientations.emplace_back(turn.x, turn.y, turn.z, turn.w);
        scales.push_back(pose->scale);
    }
    return Object{}
        .value("TRANSLATION", glb.add_accessor(positions, {.components = 3}))
        .value("ROTATION", glb.add_accessor(orientations, {.components = 4}))
        .value("SCALE", glb.add_accessor(scales, {.components = 3}));
}

}  // namespace

Status EntityWriter::write(WrittenNode& holder) {
    const auto next_place = [&](std::size_t& used) { return used++ == 0 ? holder.node : glb_.add_node(holder.node); };
    std::size_t cameras = 0;
    std::size_t lights = 0;
    std::vector<Group> groups;
    for (const auto& [id, name, data] : state_.entities[holder.slot]->items) {
        if (const auto* mesh = std::get_if<Mesh>(&data)) {
            DIORAMA_TRY(add_mesh(*mesh, groups));
        } else if (const auto* sprite = std::get_if<Sprite>(&data)) {
            DIORAMA_TRY(add_sprite(*sprite, state_.attributes[holder.slot]->size, groups));
        } else if (const auto* camera = std::get_if<Camera>(&data)) {
            const std::size_t index = glb_.add("cameras", camera_entry(name, *camera, glb_.warnings));
            glb_.node(next_place(cameras)).fields.value("camera", index);
        } else if (const auto* light = std::get_if<Light>(&data)) {
            const std::size_t index = glb_.add("lights", light_entry(name, *light));
            glb_.node(next_place(lights))
                .extensions.object(glb_.use(extension::lights), Object{}.value("light", index));
        } else {
            glb_.warnings.add("emitters were left out, because glTF has no particles");
        }
        DIORAMA_TRY(glb_.status());
    }
    std::size_t meshes = 0;
    for (const Group& group : groups) DIORAMA_TRY(write_group(group, next_place(meshes), holder));
    return glb_.status();
}

Status EntityWriter::add_mesh(const Mesh& mesh, std::vector<Group>& groups) {
    DIORAMA_LET(geometry, mesh.geometry.empty() ? built_in(mesh.shape) : library_.geometry(mesh.geometry));
    DIORAMA_LET(material, materials_.write(mesh.material));
    const PrimitiveNeeds needs{mesh.size, material.uv_sets, !mesh.joints.empty() && !geometry->joints.empty()};
    const auto [entry, is_new] = primitives_.try_emplace(fmt::format(
        "{} {} {} {} {} {}", geometry->key, mesh.size.x, mesh.size.y, mesh.size.z, needs.uv_sets, needs.skinned));
    if (is_new) entry->second = write_geometry(glb_, *geometry, needs);

    Mesh pose = needs.skinned ? Mesh{.joints = mesh.joints, .inverse_binds = mesh.inverse_binds}
                              : Mesh{.instances = mesh.instances};
    pose.morph_weights = mesh.morph_weights;
    pose.morph_weights.resize(geometry->morph_targets.size());
    add_primitive(std::move(pose), Object{entry->second}.value("material", material.index), groups);
    return {};
}

Status EntityWriter::add_sprite(const Sprite& sprite, Vec2 size, std::vector<Group>& groups) {
    glb_.warnings.add("sprites became unlit rectangles, which are drawn by depth and not in draw order");
    Surface surface{.alpha_mode = AlphaMode::blend, .double_sided = true};
    if (!sprite.texture.empty())
        surface.base_color_texture = {.image = sprite.texture, .wrap_u = Wrap::clamp, .wrap_v = Wrap::clamp};
    DIORAMA_LET(material, materials_.write({.color = sprite.color, .unlit = true}, surface));
    add_primitive({}, write_geometry(glb_, sprite_quad(sprite, size), {}).value("material", material.index), groups);
    return {};
}

void EntityWriter::add_primitive(Mesh pose, const Object& primitive, std::vector<Group>& groups) {
    auto group = std::ranges::find(groups, pose, &Group::pose);
    if (group == groups.end()) group = groups.insert(group, {std::move(pose)});
    group->primitives.push_back(primitive.json());
}

Status EntityWriter::write_group(const Group& group, std::size_t node, WrittenNode& holder) {
    const Mesh& pose = group.pose;
    const std::size_t mesh =
        glb_.add("meshes", Object{}.list("primitives", group.primitives).list("weights", pose.morph_weights));
    if (!pose.joints.empty()) {
        DIORAMA_LET(skin, write_skin(pose, node));
        glb_.node(node).fields.value("skin", skin);
    }
    DIORAMA_LET(places, write_instances(pose.instances, node));
    for (const std::size_t place : places) {
        glb_.node(place).fields.value("mesh", mesh);
        if (!pose.morph_weights.empty()) holder.morphed.push_back({place, pose.morph_weights.size()});
    }
    return {};
}

/// Returns the nodes that the mesh goes on.
Result<std::vector<std::size_t>> EntityWriter::write_instances(const AssetId& instances, std::size_t node) {
    if (instances.empty()) return std::vector{node};
    DIORAMA_LET(list, library_.matrices(instances));
    const auto [entry, is_new] = instance_attributes_.try_emplace(instances);
    if (is_new && !list->matrices.empty()) entry->second = instance_attributes(glb_, *list);
    if (!entry->second.empty()) {
        glb_.node(node).extensions.object(glb_.use(extension::instancing),
                                          Object{}.object("attributes", entry->second));
        return std::vector{node};
    }
    std::vector<std::size_t> places;
    for (const Mat4& matrix : list->matrices) {
        glb_.warnings.add("sheared instances became nodes of their own");
        places.push_back(add_chain(glb_, node, matrix));
        DIORAMA_TRY(glb_.status());
    }
    return places;
}

Result<std::size_t> EntityWriter::write_skin(const Mesh& mesh, std::size_t node) {
    std::vector<Mat4> binds;
    if (!mesh.inverse_binds.empty()) {
        DIORAMA_LET(given, library_.matrices(mesh.inverse_binds));
        binds = given->matrices;
    }
    binds.resize(mesh.joints.size(), Mat4{1});

    std::vector<std::size_t> joints;
    std::set<std::size_t> taken;
    for (const NodeId id : mesh.joints) {
        std::size_t joint = node;
        if (const auto inside = nodes_.find(id); inside != nodes_.end()) {
            joint = inside->second.node;
        } else if (const auto outside = find_node_(id)) {
            joint = stand_in(*outside);
        } else {
            binds[joints.size()] = Mat4{1};  // A destroyed joint holds the bind pose, under the mesh's node.
        }
        // A skin may name a node only once.
        joints.push_back(taken.insert(joint).second ? joint : glb_.add_node(joint));
        if (glb_.node(joint).top != glb_.node(joints.front()).top) glb_.need_common_root();
    }
    const std::size_t accessor = glb_.add_accessor(binds, {.components = 16});
    return glb_.add("skins", Object{}.list("joints", joints).value("inverseBindMatrices", accessor));
}

std::size_t EntityWriter::stand_in(protocol::Slot joint) {
    glb_.warnings.add("joints outside the exported subtree were replaced by still nodes");
    const auto [entry, is_new] = stand_ins_.try_emplace(joint);
    if (is_new) entry->second = add_chain(glb_, {}, protocol::world_matrix(state_, joint));
    return entry->second;
}

}  // namespace diorama::server::gltf
