#include "server/render/draw_list.hpp"

#include <algorithm>

#include "server/render/colors.hpp"

namespace diorama::server::drawing {
namespace {

struct Ranked {
    std::uint64_t rank = 0;
    std::uint16_t entity_index = 0;
    DrawableKey key = 0;

    bool operator<(const Ranked& other) const {
        return rank != other.rank ? rank < other.rank : entity_index < other.entity_index;
    }
};

/// A blended mesh, or a particle.
struct Veil {
    float depth = 0;
    DrawableKey key = no_drawable;
    const Particle* particle = nullptr;
};

/// It does not depend on the camera, so that moving the camera leaves the instances as they were uploaded.
Ranked by_look(const Drawable& drawable, DrawableKey key) {
    const std::uint64_t group = std::uint64_t{drawable.look->serial} * 4 + (drawable.pose ? 2 : 0) + drawable.mirrored;
    return {group << 32U | drawable.slot, drawable.entity_index, key};
}

void append_instance(DrawList& list, const Look& look, bool mirrored, const Instance& instance) {
    DrawBatch* last = list.batches.empty() ? nullptr : &list.batches.back();
    if (last != nullptr && last->look == &look && last->mirrored == mirrored && last->pose == nullptr) {
        ++last->count;
    } else {
        list.batches.push_back({.look = &look, .first = list.instances.size(), .mirrored = mirrored});
    }
    list.instances.push_back(instance);
}

void append_posed(DrawList& list, const Drawable& drawable, Instance instance) {
    const MeshPose& pose = *drawable.pose;
    DrawBatch batch{.look = drawable.look.get(),
                    .first = list.instances.size(),
                    .mirrored = drawable.mirrored,
                    .pose = &pose,
                    .copies = pose.instances ? &std::get<Mesh>(*drawable.data).instances : nullptr,
                    .first_joint = list.deformations.size()};
    for (const Mat4& joint : pose.joints) std::ranges::copy(rows_of(joint), std::back_inserter(list.deformations));
    batch.first_morph = list.deformations.size();
    for (std::size_t target = 0; target < pose.morph_weights.size(); ++target) {
        if (pose.morph_weights[target] != 0) list.deformations.emplace_back(pose.morph_weights[target], target, 0, 0);
    }
    batch.morph_count = list.deformations.size() - batch.first_morph;
    instance.placement = rows_of(pose.instances ? pose.world : pose.instance(0));
    list.batches.push_back(batch);
    list.instances.push_back(instance);
}

Vec4 parameters_of(const EntityData& data) {
    if (const auto* sprite = std::get_if<Sprite>(&data)) return {sprite->region_origin, sprite->region_size};
    const Material& material = std::get<Mesh>(data).material;
    return {material.metallic, material.roughness, 0, 0};
}

void append_drawable(DrawList& list, const Scenery& scenery, DrawableKey key) {
    const Drawable& drawable = scenery[key];
    const Instance instance{rows_of(scenery.placement(drawable)), drawable.linear_color, parameters_of(*drawable.data),
                            scenery.state().ids[drawable.slot]};
    if (drawable.pose) {
        append_posed(list, drawable, instance);
    } else {
        append_instance(list, *drawable.look, drawable.mirrored, instance);
    }
}

void append_sorted(DrawList& list, const Scenery& scenery, std::vector<Ranked>& items) {
    std::sort(items.begin(), items.end());  // NOLINT(modernize-use-ranges): that would need every comparison
    for (const Ranked& item : items) append_drawable(list, scenery, item.key);
}

void append_particle(DrawList& list, const Particle& particle, const glm::mat3& camera_axes) {
    const float spin = glm::radians(particle.spin);
    const Vec2 turn = Vec2{std::cos(spin), std::sin(spin)} * particle.size;
    const Vec3 right = camera_axes * Vec3{turn.x, turn.y, 0};
    const Vec3 up = camera_axes * Vec3{-turn.y, turn.x, 0};
    const Mat4 placement{Vec4{right, 0}, Vec4{up, 0}, Vec4{camera_axes[2], 0},
                         Vec4{particle.position - (right + up) / 2.F, 1}};
    append_instance(list, particle_look(), false, {rows_of(placement), to_linear(particle.color)});
}

void append_veils(DrawList& list, const Scenery& scenery, std::vector<Veil>& veils, const Viewpoint& view) {
    std::ranges::stable_sort(veils, std::greater{}, &Veil::depth);
    const glm::mat3 camera_axes{view.axes};
    for (const Veil& veil : veils) {
        if (veil.particle != nullptr) {
            append_particle(list, *veil.particle, camera_axes);
        } else {
            append_drawable(list, scenery, veil.key);
        }
    }
}

bool is_evenly_lit(const DrawList& list, const DrawBatch& batch, const Viewpoint& view) {
    // About a degree, which is a quarter of the width of a highlight at that roughness.
    constexpr float widest_angle = 1.F / 56;
    constexpr float least_roughness = 0.3F;
    if (!batch.look->flat_span || batch.pose != nullptr) return false;
    if (view.orthographic()) return true;
    const Bounds& bounds = batch.look->geometry->bounds;
    const Vec4 center{center_of(bounds), 1};
    const float radius = glm::distance(bounds.min, bounds.max) / 2;
    return std::ranges::all_of(std::span{list.instances}.subspan(batch.first, batch.count), [&](const Instance& one) {
        const auto& [x, y, z] = one.placement;
        const Vec3 scales_squared{x * x + y * y + z * z};
        const float scale = std::sqrt(std::max({scales_squared.x, scales_squared.y, scales_squared.z}));
        const Vec3 place{glm::dot(x, center), glm::dot(y, center), glm::dot(z, center)};
        return one.parameters.y >= least_roughness &&
               *batch.look->flat_span * scale <= widest_angle * (glm::distance(place, view.eye) - radius * scale);
    });
}

}  // namespace

std::size_t DrawList::triangle_count() const {
    std::size_t total = 0;
    for (const DrawBatch& batch : batches) {
        const std::size_t times = batch.pose != nullptr ? batch.pose->instance_count() : batch.count;
        total += times * ((batch.look->geometry->corner_count() + 2) / 3);
    }
    return total;
}

DrawList list_seen(Scenery& scenery, std::span<const DrawableKey> keys, std::span<const Particle> particles,
                   const Viewpoint& view) {
    std::vector<Ranked> opaque;
    std::vector<Ranked> blended;
    std::vector<Ranked> sprites;
    for (const DrawableKey key : keys) {
        const Drawable& drawable = scenery[key];
        if (drawable.look->kind == LookKind::sprite) {
            sprites.push_back({scenery.draw_rank(drawable.slot), drawable.entity_index, key});
        } else {
            (drawable.look->blends() ? blended : opaque).push_back(by_look(drawable, key));
        }
    }

    // This order settles which of two meshes at the same depth comes first.
    std::sort(blended.begin(), blended.end());  // NOLINT(modernize-use-ranges): as above
    std::vector<Veil> veils;
    veils.reserve(blended.size());
    for (const Ranked& mesh : blended) {
        veils.push_back({view.depth_of(center_of(scenery.bounds()[mesh.key])), mesh.key});
    }
    const Frustum frustum = view.frustum();
    for (const Particle& particle : particles) {
        if (!frustum.touches({particle.position - particle.size, particle.position + particle.size})) continue;
        veils.push_back({.depth = view.depth_of(particle.position), .particle = &particle});
    }

    DrawList list;
    list.instances.reserve(opaque.size() + veils.size() + sprites.size());
    append_sorted(list, scenery, opaque);
    for (DrawBatch& batch : list.batches) batch.evenly_lit = is_evenly_lit(list, batch, view);
    append_veils(list, scenery, veils, view);
    append_sorted(list, scenery, sprites);
    return list;
}

DrawList list_casters(const Scenery& scenery, std::span<const DrawableKey> keys) {
    std::vector<Ranked> casters;
    for (const DrawableKey key : keys) {
        if (scenery[key].look->casts_shadow()) casters.push_back(by_look(scenery[key], key));
    }
    DrawList list;
    append_sorted(list, scenery, casters);
    return list;
}

}  // namespace diorama::server::drawing
