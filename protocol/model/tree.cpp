#include <diorama/tree.hpp>

#include "protocol/model/node_json.hpp"
#include "protocol/model/order.hpp"
#include "protocol/model/path.hpp"
#include "protocol/model/scene.hpp"
#include "protocol/model/world_values.hpp"
#include "protocol/support.hpp"

namespace diorama {
namespace {

std::vector<Node> as_nodes(protocol::Scene& scene, const std::vector<protocol::Slot>& slots) {
    std::vector<Node> nodes;
    for (const auto slot : slots) {
        if (slot != protocol::root_slot) nodes.emplace_back(scene, slot);
    }
    return nodes;
}

}  // namespace

std::optional<std::string_view> Metadata::find(std::string_view key) const {
    const auto entry = std::ranges::lower_bound(entries, key, {}, &MetadataEntry::key);
    if (entry == entries.end() || entry->key != key) return std::nullopt;
    return entry->json.text;
}

NodeId Node::id() const { return scene_->state().ids[slot_]; }
const std::string& Node::name() const { return scene_->state().names[slot_]; }
std::string Node::path() const { return protocol::path_of(scene_->state(), slot_); }

std::optional<Node> Node::parent() const {
    if (slot_ == protocol::root_slot) return std::nullopt;
    return Node{*scene_, scene_->state().parents[slot_]};
}

std::vector<Node> Node::children() const {
    return as_nodes(*scene_, protocol::sorted_children(scene_->state(), slot_));
}

const Pose& Node::pose() const { return scene_->state().poses[slot_]; }
const Attributes& Node::attributes() const { return *scene_->state().attributes[slot_]; }
const Metadata& Node::metadata() const { return *scene_->state().metadata[slot_]; }
const std::vector<Entity>& Node::entities() const { return scene_->state().entities[slot_]->items; }

Mat4 Node::world() const { return protocol::world_matrix(scene_->with_world(slot_), slot_); }
Vec3 Node::world_position() const { return protocol::world_position(scene_->with_world(slot_), slot_); }
Quat Node::world_orientation() const { return protocol::world_parts(scene_->with_world(slot_), slot_).orientation; }
Vec3 Node::world_scale() const { return protocol::world_parts(scene_->with_world(slot_), slot_).scale; }

std::string Node::to_json() const {
    std::string out;
    protocol::append_node_json(out, scene_->with_world(slot_), slot_);
    return out;
}

std::size_t Tree::size() const { return scene_->state().node_count; }
Node Tree::root() const { return {*scene_, protocol::root_slot}; }

Result<Node> Tree::find(const NodeRef& node) const {
    DIORAMA_LET(slot, scene_->resolve(node));
    return Node{*scene_, slot};
}

std::vector<Node> Tree::nodes() const {
    scene_->update_worlds();
    return as_nodes(*scene_, protocol::listing_order(scene_->state()));
}

std::vector<NodeId> Tree::draw_order() const {
    std::vector<NodeId> ids;
    for (const auto slot : protocol::draw_order(scene_->state())) ids.push_back(scene_->state().ids[slot]);
    return ids;
}

Result<Vec3> Tree::convert_point(Vec3 point, const NodeRef& from, const NodeRef& to) const {
    DIORAMA_LET(source, scene_->resolve(from));
    DIORAMA_LET(target, scene_->resolve(to));
    scene_->with_world(source);
    return protocol::convert_point(scene_->with_world(target), point, source, target);
}

std::string Tree::to_json() const {
    scene_->update_worlds();
    return protocol::nodes_json(scene_->state(), revision_);
}

std::string_view to_string(NodeChange::Kind kind) {
    constexpr std::array<std::string_view, 6> names{"created", "changed", "attached", "detached", "destroyed", "left"};
    return names.at(raw(kind));
}

}  // namespace diorama
