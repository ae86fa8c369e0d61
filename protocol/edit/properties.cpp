#include "protocol/edit/properties.hpp"

#include <diorama/limits.hpp>
#include <map>

#include "protocol/codec/descriptions.hpp"
#include "protocol/codec/validate.hpp"
#include "protocol/edit/checks.hpp"
#include "protocol/edit/entities.hpp"
#include "protocol/model/shaped_world.hpp"

namespace diorama::protocol {
namespace {

/// Calls `visit` with each property that is given and is an attribute, and with a pointer to that attribute.
void for_each_given_attribute(const Properties& properties, auto&& visit) {
    for_each_member<Attributes>([&]<class Attribute>(Attribute) {
        for_each_member<Properties>([&]<class Property>(Property) {
            if constexpr (std::string_view{Attribute::name} == Property::name) {
                if (const auto& given = properties.*Property::pointer) visit(*given, Attribute::pointer);
            }
        });
    });
}

bool gives_attributes(const Properties& properties) {
    bool any = false;
    for_each_given_attribute(properties, [&](const auto&, auto) { any = true; });
    return any;
}

Result<Attributes> merged_attributes(Attributes attributes, const Properties& properties) {
    for_each_given_attribute(properties, [&]<class Given>(const Given& given, auto member) {
        if constexpr (is_instance<Given, Nullable>) {
            attributes.*member = given.value;
        } else {
            attributes.*member = given;
        }
    });
    DIORAMA_TRY(check_compose_mode(attributes));
    if (attributes.node_camera && !view_matrix(*attributes.node_camera)) {
        return invalid_field("node_camera",
                             "has no frame: center must differ from eye, and up must not lie along them");
    }
    if (const auto& matrix = attributes.pre_matrix; matrix && glm::transpose(*matrix)[3] != glm::vec4{0, 0, 0, 1}) {
        return invalid_field("pre_matrix", "must be affine: its 4th, 8th, 12th and 16th numbers are 0, 0, 0 and 1");
    }
    return attributes;
}

Result<Shared<Metadata>> merged_metadata(const Metadata& old, const Metadata& given) {
    std::map<std::string_view, std::string> updates;
    for (const auto& entry : given.entries) {
        DIORAMA_TRY(check_name(entry.key, "metadata"));
        auto json = canonical_json(entry.json.text);
        if (!json) return std::move(json).error().in_field("metadata");
        updates[entry.key] = std::move(*json);
    }
    Metadata merged;
    auto kept = old.entries.begin();
    for (auto& [key, json] : updates) {
        for (; kept != old.entries.end() && kept->key <= key; ++kept) {
            if (kept->key != key) merged.entries.push_back(*kept);
        }
        if (json != "null") merged.entries.push_back({std::string{key}, {std::move(json)}});
    }
    merged.entries.insert(merged.entries.end(), kept, old.entries.end());

    std::size_t bytes = 0;
    for (const auto& entry : merged.entries) bytes += entry.key.size() + entry.json.text.size();
    DIORAMA_TRY(check_limit(merged.entries.size(), limits::metadata_keys, "metadata keys on a node"));
    DIORAMA_TRY(check_limit(bytes, limits::metadata_bytes, "bytes of metadata on a node"));
    return merged.entries.empty() ? Shared<Metadata>{} : Shared{std::move(merged)};
}

Status merge_pose(Pose& pose, const Properties& properties) {
    if (properties.position) pose.position = *properties.position;
    if (properties.scale) pose.scale = *properties.scale;
    if (properties.orientation) {
        DIORAMA_LET(orientation, unit_quaternion(*properties.orientation, "orientation"));
        pose.orientation = orientation;
    }
    return {};
}

Status check_root_properties(const Properties& properties) {
    Status status;
    for_each_member<Properties>([&]<class Property>(Property) {
        constexpr std::string_view name = Property::name;
        if (name == "visible" || name == "paused" || name == "metadata" || !(properties.*Property::pointer)) return;
        status = invalid_field(name, "cannot be set on the root, which takes only visible, paused and metadata");
    });
    return status;
}

Status set_attributes(Transaction& transaction, Slot slot, const Properties& properties) {
    const auto& state = transaction.state();
    DIORAMA_LET(attributes, merged_attributes(*state.attributes[slot], properties));
    const bool was_paused = state.traits[slot].paused;
    transaction.editor.set_attributes(slot, attributes);
    if (attributes.paused != was_paused) hold_emitters(transaction, slot);
    return {};
}

}  // namespace

Status check_compose_mode(const Attributes& attributes) {
    const bool matrix = attributes.compose == Compose::matrix;
    const std::array<std::pair<std::string_view, bool>, 7> misplaced{{
        {"inherit_orientation", matrix && !attributes.inherit_orientation},
        {"inherit_scale", matrix && !attributes.inherit_scale},
        {"rotation_2d", !matrix && attributes.rotation_2d != Vec2{0}},
        {"skew", !matrix && attributes.skew != Vec2{0}},
        {"anchor", !matrix && attributes.anchor != Vec2{0}},
        {"node_camera", !matrix && attributes.node_camera},
        {"pre_matrix", !matrix && attributes.pre_matrix},
    }};
    for (const auto& [name, wrong] : misplaced) {
        if (!wrong) continue;
        return invalid_field(name, fmt::format(R"(must be at its default unless the node's compose is "{}")",
                                               matrix ? "components" : "matrix"));
    }
    return {};
}

Status set_properties(Transaction& transaction, Slot slot, const Properties& properties) {
    Editor& editor = transaction.editor;
    const auto& state = editor.state();
    if (slot == root_slot) DIORAMA_TRY(check_root_properties(properties));
    if (properties.name) {
        DIORAMA_TRY(check_name(*properties.name, "name"));
        editor.set<field::Name>(slot, *properties.name);
    }
    Pose pose = state.poses[slot];
    DIORAMA_TRY(merge_pose(pose, properties));
    editor.set_pose(slot, pose);
    if (gives_attributes(properties)) DIORAMA_TRY(set_attributes(transaction, slot, properties));
    if (properties.z_order) editor.move(slot, state.parents[slot]);
    if (properties.metadata) {
        DIORAMA_LET(metadata, merged_metadata(*state.metadata[slot], *properties.metadata));
        DIORAMA_TRY(transaction.spend(heap_bytes(metadata) / sizeof(MetadataEntry)));
        editor.set<field::Metadata>(slot, std::move(metadata));
    }
    return {};
}

Result<Slot> create_node(Transaction& transaction, Slot parent, std::optional<NodeId> id, NodeValues&& values,
                         const Properties& properties) {
    DIORAMA_TRY(check_limit(transaction.state().node_count + 1, limits::nodes, "nodes in a scene"));
    if (properties.name) values.name = *properties.name;
    DIORAMA_TRY(check_name(values.name, "name"));
    DIORAMA_TRY(merge_pose(values.pose, properties));
    DIORAMA_TRY(merge_pose(values.initial, properties));
    if (properties.metadata) {
        DIORAMA_LET(metadata, merged_metadata(*values.metadata, *properties.metadata));
        values.metadata = std::move(metadata);
    }
    DIORAMA_LET(new_id, transaction.new_id(id));
    const Slot slot = transaction.editor.create(new_id, parent, std::move(values));
    transaction.receipt.created.push_back(new_id);
    if (gives_attributes(properties)) DIORAMA_TRY(set_attributes(transaction, slot, properties));
    return slot;
}

Result<Slot> resolve_below_root(Transaction& transaction, const NodeRef& node, std::string_view verb) {
    DIORAMA_LET(slot, transaction.resolve(node));
    if (slot == root_slot) return invalid_field("node", fmt::format("the root cannot be {}", verb));
    return slot;
}

Result<Vec3> storable(const glm::dvec3& value, std::string_view what) {
    const Vec3 stored{value};
    if (std::isfinite(stored.x) && std::isfinite(stored.y) && std::isfinite(stored.z)) return stored;
    return invalid(fmt::format("the node's {} would not be finite", what));
}

}  // namespace diorama::protocol
