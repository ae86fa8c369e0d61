// The units in which a node's changes are told apart, by preconditions and by undo.
#pragma once

#include <tuple>

#include "server/editing.hpp"

namespace diorama::server {

/// A node's fields, by their indices, and then two more.
enum class Aspect : std::uint8_t {
    name = field::Name::index,
    position = field::Position::index,
    orientation = field::Orientation::index,
    scale = field::Scale::index,
    attributes = field::Attributes::index,
    metadata = field::Metadata::index,
    entities = field::Entities::index,
    initial = field::Initial::index,
    parent = protocol::field_count,
    existence,
};
inline constexpr std::size_t aspect_count = raw(Aspect::existence) + 1;

/// An aspect, or one attribute, metadata key or entity of it.
struct Property {
    Aspect aspect = Aspect::existence;
    /// The attribute's index, the key's hash, or the entity's id.
    std::optional<std::uint64_t> key{};
    std::string_view metadata_key{};

    static Property attribute(std::size_t index) { return {Aspect::attributes, index}; }
    static Property metadata(std::string_view key) {
        return {Aspect::metadata, std::hash<std::string_view>{}(key), key};
    }
    static Property entity(EntityId id) { return {Aspect::entities, raw(id)}; }
};

/// One property of one node, for hash maps.
using PropertyKey = std::tuple<NodeId, Aspect, std::optional<std::uint64_t>>;
inline PropertyKey key_of(NodeId node, const Property& property) { return {node, property.aspect, property.key}; }

/// From "position", "visible", "metadata.owner" or "entities.12". The result may point into `name`.
std::optional<Property> parse_property(std::string_view name);
std::string name_of(const Property& property);
/// `null` for a key or an entity that the node lacks.
JsonText value_of(const protocol::SceneState& state, Slot slot, const Property& property);

/// Each attribute, metadata key and entity that the node has, and each of its other aspects.
std::vector<Property> properties_of(const protocol::SceneState& state, Slot slot);

/// A bit for each attribute that differs, by its index.
std::uint64_t differing_attributes(const Attributes& left, const Attributes& right);
void copy_attribute(std::size_t index, const Attributes& from, Attributes& to);
/// The stamp that tells whether an action or a clip changed the property, if one can.
std::optional<protocol::Animated> animated_as(const Property& property);

}  // namespace diorama::server
