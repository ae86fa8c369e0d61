#include "server/render/scenery.hpp"

#include <glm/ext/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>

#include "protocol/model/order.hpp"
#include "protocol/model/world_values.hpp"
#include "protocol/support.hpp"
#include "server/render/colors.hpp"
#include "server/render/viewpoint.hpp"

namespace diorama::server::drawing {
namespace {

bool needs_pose(const Mesh& mesh) {
    return !mesh.instances.empty() || !mesh.joints.empty() || !mesh.morph_weights.empty();
}

/// Bounds alone cannot tell, because their minimum and maximum pass over a NaN.
bool is_finite(const Mat4& matrix) {
    const Vec4 sum = glm::abs(matrix[0]) + glm::abs(matrix[1]) + glm::abs(matrix[2]) + glm::abs(matrix[3]);
    return std::isfinite(sum.x + sum.y + sum.z);
}

Bounds bounds_if_finite(const MeshPose& pose) {
    const bool finite = pose.skinned() ? std::ranges::all_of(pose.joints, is_finite) : is_finite(pose.world);
    return finite ? pose.loose_world_bounds() : Bounds{};
}

}  // namespace

Status Scenery::apply(const protocol::Changes& changes, bool snapshot, const SceneClock& clock) {
    time_ = clock.time;
    if (changes.empty() && !snapshot) return {};
    if (changes.bound.size() + changes.places.size() + changes.attributes.size() > 0) draw_ranks_.clear();
    DIORAMA_TRY(tracker_.apply(changes, snapshot, [this](Slot slot) { undress(slot); }));
    for (const Slot slot : skinned_) tracker_.mark_changed(slot);
    return {};
}

Status Scenery::refresh() {
    scene_.update_worlds();
    outfits_.resize(state().slot_end);
    Status outcome;
    std::vector<Slot> failed;
    tracker_.drain([&](Slot slot) {
        if (auto refreshed = refresh_node(slot); !refreshed) {
            outcome = std::move(refreshed);
            failed.push_back(slot);
        }
    });
    for (const Slot slot : failed) {
        undress(slot);
        tracker_.mark_changed(slot);
    }
    emitters_.sweep();
    bounds_.settle();
    return outcome;
}

Status Scenery::refresh_node(Slot slot) {
    Outfit& outfit = outfits_[slot];
    const bool under_hidden = slot != protocol::root_slot && outfits_[state().parents[slot]].hidden;
    outfit.hidden = under_hidden || !state().attributes[slot]->visible;
    if (&*outfit.entities != &*state().entities[slot]) DIORAMA_TRY(dress(slot));
    for (DrawableKey key = outfit.last_drawable; key != no_drawable; key = drawables_[key].previous) {
        DIORAMA_TRY(locate(key));
    }
    return {};
}

Status Scenery::dress(Slot slot) {
    // The node most likely wants the same looks again.
    std::vector<std::shared_ptr<const Look>> kept;
    for (DrawableKey key = outfits_[slot].last_drawable; key != no_drawable; key = drawables_[key].previous) {
        kept.push_back(drawables_[key].look);
    }
    undress(slot);
    outfits_[slot].entities = state().entities[slot];
    const auto& entities = outfits_[slot].entities->items;
    for (std::size_t index = 0; index < entities.size(); ++index) {
        const Entity& entity = entities[index];
        if (const auto* mesh = std::get_if<Mesh>(&entity.data)) {
            DIORAMA_LET(look, looks_.of(*mesh));
            add_drawable(slot, index, std::move(look), mesh->material.color);
            if (!mesh->joints.empty()) skinned_.insert(slot);
        } else if (const auto* sprite = std::get_if<Sprite>(&entity.data)) {
            add_drawable(slot, index, looks_.of(*sprite), sprite->color);
        } else if (const auto* light = std::get_if<Light>(&entity.data)) {
            lights_[{entity.id, slot}] = light;
        } else if (const auto* emitter = std::get_if<Emitter>(&entity.data)) {
            emitters_.attach(entity.id, slot, *emitter);
        }
    }
    return {};
}

void Scenery::undress(Slot slot) {
    if (slot >= outfits_.size()) return;
    Outfit& outfit = outfits_[slot];
    while (outfit.last_drawable != no_drawable) {
        const DrawableKey key = outfit.last_drawable;
        outfit.last_drawable = std::exchange(drawables_[key], {}).previous;
        bounds_.set(key, {});
        free_keys_.push_back(key);
    }
    for (const Entity& entity : outfit.entities->items) {
        lights_.erase({entity.id, slot});
        emitters_.detach(entity.id, slot);
    }
    skinned_.erase(slot);
    outfit.entities = {};
}

void Scenery::add_drawable(Slot slot, std::size_t entity_index, std::shared_ptr<const Look> look, const Color& color) {
    if (free_keys_.empty()) {
        free_keys_.push_back(static_cast<DrawableKey>(drawables_.size()));
        drawables_.emplace_back();
    }
    const DrawableKey key = free_keys_.back();
    free_keys_.pop_back();
    const Vec4 linear_color = to_linear(look->lit ? color : to_nearest_byte(color));
    drawables_[key] = {.look = std::move(look),
                       .data = &outfits_[slot].entities->items[entity_index].data,
                       .linear_color = linear_color,
                       .slot = slot,
                       .previous = std::exchange(outfits_[slot].last_drawable, key),
                       .entity_index = static_cast<std::uint16_t>(entity_index)};
}

Status Scenery::locate(DrawableKey key) {
    Drawable& drawable = drawables_[key];
    const auto* mesh = std::get_if<Mesh>(drawable.data);
    Bounds box;
    if (outfits_[drawable.slot].hidden) {
        drawable.pose.reset();
    } else if (mesh != nullptr && needs_pose(*mesh)) {
        const FindNode find_node = [this](NodeId id) { return scene_.find(id); };
        DIORAMA_LET(pose, pose_mesh(assets_, state(), drawable.slot, *mesh, find_node));
        box = bounds_if_finite(pose);
        drawable.mirrored = mirrors(pose.skinned() ? pose.joints.front() : pose.world);
        drawable.pose = std::make_unique<MeshPose>(std::move(pose));
    } else if (const Mat4 matrix = placement(drawable); is_finite(matrix)) {
        box = drawable.look->geometry->bounds.transformed(matrix);
        // A size of zero would hide the sign.
        drawable.mirrored = mesh != nullptr && mirrors(protocol::world_matrix(state(), drawable.slot));
    }
    bounds_.set(key, within_reach(box.min) && within_reach(box.max) ? box : Bounds{});
    return {};
}

Mat4 Scenery::placement(const Drawable& drawable) const {
    const auto* mesh = std::get_if<Mesh>(drawable.data);
    const Vec3 size = mesh != nullptr ? mesh->size : Vec3{state().attributes[drawable.slot]->size, 1};
    return glm::scale(protocol::world_matrix(state(), drawable.slot), size);
}

std::vector<PlacedLight> Scenery::lights() const {
    std::vector<PlacedLight> placed;
    for (const auto& [key, light] : lights_) {
        const Slot slot = key.second;
        if (outfits_[slot].hidden) continue;
        const Mat4 world = protocol::world_matrix(state(), slot);
        Vec3 direction = -glm::normalize(glm::dvec3{world[2]});
        if (!within_reach(direction)) direction = protocol::world_parts(state(), slot).orientation * Vec3{0, 0, -1};
        if (within_reach(world[3]) && within_reach(direction)) placed.push_back({light, world[3], direction});
    }
    return placed;
}

std::vector<Particle> Scenery::particles() {
    return emitters_.particles_at(time_, scene_, [this](Slot slot) { return !outfits_[slot].hidden; });
}

std::uint32_t Scenery::draw_rank(Slot slot) {
    if (draw_ranks_.empty()) {
        draw_ranks_.resize(state().slot_end);
        for (std::uint32_t rank = 0; const Slot drawn : protocol::draw_order(state())) draw_ranks_[drawn] = ++rank;
    }
    return draw_ranks_[slot];
}

}  // namespace diorama::server::drawing
