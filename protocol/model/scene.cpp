#include "protocol/model/scene.hpp"

#include "protocol/model/identical.hpp"
#include "protocol/model/name_index.hpp"
#include "protocol/model/path.hpp"
#include "protocol/model/shaped_world.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

void reserve(SceneState& state, std::size_t slots) {
    const auto each = [&](auto&... column) { (column.reserve(slots), ...); };
    each(state.ids, state.parents, state.families, state.arrivals, state.names, state.poses, state.kept_initials,
         state.attributes, state.metadata, state.entities, state.traits, state.worlds, state.world_flags,
         state.world_parts);
}

}  // namespace

Scene::Scene() { node_slots_.set(raw(root_id), allocate()); }
Scene::~Scene() = default;

SceneState Scene::pin() {
    update_worlds();
    return state_;
}

Slot Scene::allocate() {
    if (!free_slots_.empty()) {
        const Slot slot = free_slots_.back();
        free_slots_.pop_back();
        return slot;
    }
    if (state_.slot_end == state_.ids.capacity()) {
        reserve(state_, state_.slot_end + 1);
        worlds_.reserve(state_.ids.capacity());
    }
    return state_.slot_end++;
}

void Scene::insert(Slot slot, NodeId id, Slot parent, std::uint64_t arrival, NodeValues&& values) {
    state_.ids.edit(slot) = id;
    node_slots_.set(raw(id), slot);
    ++state_.node_count;
    link(slot, parent, arrival);
    // A free slot holds defaults, and leaving them alone keeps the pages of unused columns unallocated.
    state_.poses.edit(slot) = values.pose;
    if (!identical(values.initial, Pose{})) set_initial(slot, values.initial);
    if (!values.name.empty()) set_name(slot, std::move(values.name));
    if (!values.attributes.empty()) set_attributes(slot, std::move(values.attributes));
    if (!values.metadata.empty()) set_metadata(slot, std::move(values.metadata));
    if (!values.entities.empty()) set_entities(slot, std::move(values.entities));
}

NodeValues Scene::remove(Slot leaf) {
    DIORAMA_ASSERT(leaf != root_slot && state_.families[leaf].first_child == root_slot);
    if (names_) names_->remove(leaf);
    for (const auto& entity : state_.entities[leaf]->items) entity_slots_.erase(raw(entity.id), leaf);
    node_slots_.erase(raw(state_.ids.take(leaf)), leaf);
    --state_.node_count;
    unlink(leaf);
    state_.parents.edit(leaf) = root_slot;
    worlds_.forget(leaf);
    const Pose pose = state_.poses.take(leaf);
    const Pose kept_initial = state_.kept_initials.take(leaf);
    return {state_.names.take(leaf),
            pose,
            state_.traits.take(leaf).at_initial ? pose : kept_initial,
            state_.attributes.take(leaf),
            state_.metadata.take(leaf),
            state_.entities.take(leaf)};
}

void Scene::set_initial(Slot slot, const Pose& pose) {
    if (!identical(pose, state_.poses[slot])) return keep_initial(slot, pose);
    state_.traits.edit(slot).at_initial = true;
}

void Scene::keep_initial(Slot slot, const Pose& pose) {
    state_.kept_initials.edit(slot) = pose;
    state_.traits.edit(slot).at_initial = false;
}

// Flattened, because GCC drops a call to a function that only prefetches.
[[gnu::flatten]] void Scene::anticipate(std::span<const NodeId> ids) const {
    // Each pass needs what the one before it fetched.
    std::array<Slot, 64> found;
    const std::span slots{found.data(), std::min(ids.size(), found.size())};
    for (std::size_t index = 0; index < slots.size(); ++index) node_slots_.prefetch(raw(ids[index]));
    for (std::size_t index = 0; index < slots.size(); ++index) {
        const Slot slot = slots[index] = find(ids[index]).value_or(root_slot);
        const auto fetch = [&](const auto&... column) { (column.prefetch(slot), ...); };
        fetch(state_.ids, state_.parents, state_.families, state_.arrivals, state_.names, state_.poses, state_.traits);
    }
    for (const Slot slot : slots) {
        const Family& family = state_.families[slot];
        for (const Slot near : {family.first_child, family.next, family.previous, state_.parents[slot]}) {
            state_.families.prefetch(near);
        }
        state_.ids.prefetch(state_.parents[slot]);
    }
}

void Scene::move(Slot slot, Slot parent, std::uint64_t arrival) {
    if (names_) names_->before_move(slot);
    unlink(slot);
    link(slot, parent, arrival);
    if (names_) names_->after_move(slot);
}

void Scene::link(Slot slot, Slot parent, std::uint64_t arrival) {
    const Slot next = std::exchange(state_.families.edit(parent).first_child, slot);
    if (next != root_slot) state_.families.edit(next).previous = slot;
    auto& family = state_.families.edit(slot);
    family.next = next;
    family.previous = root_slot;
    state_.parents.edit(slot) = parent;
    state_.arrivals.edit(slot) = arrival;
    last_arrival_ = std::max(last_arrival_, arrival);
    worlds_.mark(slot);
}

void Scene::unlink(Slot slot) {
    const Family family = state_.families[slot];
    if (family.next != root_slot) state_.families.edit(family.next).previous = family.previous;
    if (family.previous != root_slot) {
        state_.families.edit(family.previous).next = family.next;
    } else {
        state_.families.edit(state_.parents[slot]).first_child = family.next;
    }
}

void Scene::set_name(Slot slot, std::string name) {
    if (names_) names_->remove(slot);
    state_.names.edit(slot) = std::move(name);
    if (names_) names_->add(slot);
}

void Scene::set_attributes(Slot slot, Shared<Attributes> attributes) {
    const bool shaped = shapes_world(*attributes);
    Traits& traits = state_.traits.edit(slot);
    if (shaped || traits.shaped) worlds_.mark(slot);
    traits.shaped = shaped;
    traits.paused = attributes->paused;
    state_.attributes.edit(slot) = std::move(attributes);
}

void Scene::set_entities(Slot slot, Shared<Entities> entities) {
    const auto& old_items = state_.entities[slot]->items;
    if (!std::ranges::equal(old_items, entities->items, {}, &Entity::id, &Entity::id)) {
        for (const auto& entity : old_items) entity_slots_.erase(raw(entity.id), slot);
        for (const auto& entity : entities->items) entity_slots_.set(raw(entity.id), slot);
    }
    state_.entities.edit(slot) = std::move(entities);
}

void Scene::index_names() {
    if (names_) return;
    names_ = std::make_unique<NameIndex>(state_);
    for (Slot slot = 0; slot < state_.slot_end; ++slot) names_->add(slot);
}

std::vector<Slot> Scene::children_named(Slot parent, std::string_view name, std::size_t most) {
    index_names();
    return names_->children_named(parent, name, most);
}

Result<Slot> Scene::resolve(const NodeRef& node) {
    if (node.id) {
        if (!node.name.empty()) return invalid("give an id or a name, not both");
        if (const auto slot = find(*node.id)) return *slot;
        return make_error(Errc::not_found, "no node has the id {}", raw(*node.id));
    }
    if (node.name.empty()) return invalid("must be a node's id, path or name");
    if (node.name.front() == '/') return resolve_path(node.name);
    index_names();
    const auto found = names_->find(node.name);
    if (!found) {
        const bool looks_like_path = node.name.find('/') != std::string::npos;
        return make_error(Errc::not_found, "no node is named {}{}", quote(node.name),
                          looks_like_path ? "; a path starts with \"/\"" : "");
    }
    if (found->second) return found->first;
    return make_error(Errc::ambiguous_name, "several nodes are named {}; use a path or an id", quote(node.name));
}

Result<Slot> Scene::resolve_path(std::string_view path) {
    DIORAMA_LET(names, split_path(path));
    // Two siblings may share a name while only one of them leads on to the rest of the path.
    std::vector<Slot> fits{root_slot};
    for (std::size_t depth = 0; depth < names.size(); ++depth) {
        const std::size_t most = depth + 1 == names.size() ? 2 : SIZE_MAX;
        std::vector<Slot> below;
        for (const Slot parent : fits) {
            const auto children = children_named(parent, names[depth], most);
            below.insert(below.end(), children.begin(), children.end());
        }
        steps_ += fits.size() + below.size();
        if (below.empty()) {
            return make_error(Errc::not_found, "no node is at {}: {} is missing", quote(path), quote(names[depth]));
        }
        fits = std::move(below);
    }
    if (fits.size() == 1) return fits.front();
    return make_error(Errc::ambiguous_name, "several nodes are at {}; use an id", quote(path));
}

bool Scene::contains(Slot top, Slot node) {
    if (top == root_slot) return true;
    // A node under `top` is fewer steps from it than the subtree has nodes, so the climb can stop with the walk.
    Slot climber = node;
    Slot walker = top;
    while (climber != top) {
        if (climber == root_slot) return false;
        ++steps_;
        climber = state_.parents[climber];
        if (state_.families[walker].first_child != root_slot) {
            walker = state_.families[walker].first_child;
            continue;
        }
        while (walker != top && state_.families[walker].next == root_slot) walker = state_.parents[walker];
        if (walker == top) return false;
        walker = state_.families[walker].next;
    }
    return true;
}

}  // namespace diorama::protocol
