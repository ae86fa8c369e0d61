#include "server/collab/property.hpp"

#include <fmt/format.h>

#include <charconv>
#include <diorama/json.hpp>

#include "protocol/codec/descriptions.hpp"
#include "protocol/codec/json_values.hpp"

namespace diorama::server {
namespace {

constexpr std::array<std::string_view, aspect_count> aspect_names{
    "name", "position", "orientation", "scale", "attributes", "metadata", "entities", "initial", "parent", ""};
constexpr std::string_view metadata_prefix = "metadata.";
constexpr std::string_view entity_prefix = "entities.";

void for_each_attribute(auto&& visit) {
    std::size_t index = 0;
    protocol::for_each_member<Attributes>([&](auto member) { visit(index++, member); });
}

std::string_view attribute_name(std::size_t wanted) {
    std::string_view name;
    for_each_attribute([&](std::size_t index, auto member) { name = index == wanted ? member.name : name; });
    return name;
}

template <class T>
std::string spelled(const T& value) {
    std::string text;
    if constexpr (std::is_integral_v<T>) {
        text = fmt::format("{}", value);
    } else if constexpr (std::is_enum_v<T>) {
        text = fmt::format(R"("{}")", protocol::enum_name(value));
    } else if constexpr (protocol::is_instance<T, std::optional>) {
        text = value ? spelled(*value) : "null";
    } else if constexpr (std::is_same_v<T, Vec2>) {
        text = fmt::format("[{},{}]", spelled(value.x), spelled(value.y));
    } else if constexpr (std::is_same_v<T, NodeCamera> || std::is_same_v<T, Pose>) {
        protocol::for_each_member<T>([&](auto member) {
            text += fmt::format(R"({}"{}":{})", text.empty() ? '{' : ',', member.name, spelled(value.*member.pointer));
        });
        text += '}';
    } else {
        protocol::append_json(text, value);
    }
    return text;
}

std::string spelled_attribute(const Attributes& attributes, std::size_t wanted) {
    std::string text;
    for_each_attribute([&](std::size_t index, auto member) {
        if (index == wanted) text = spelled(attributes.*member.pointer);
    });
    return text;
}

std::string spelled_entity(const Entities& entities, EntityId id) {
    const auto found = std::ranges::find(entities.items, id, &Entity::id);
    if (found == entities.items.end()) return "null";
    const std::string list = spelled(Entities{{*found}});
    return list.substr(1, list.size() - 2);
}

}  // namespace

std::optional<Property> parse_property(std::string_view name) {
    if (name.starts_with(metadata_prefix)) return Property::metadata(name.substr(metadata_prefix.size()));
    if (name.starts_with(entity_prefix)) {
        std::uint64_t id = 0;
        const char* end = name.data() + name.size();
        const auto read = std::from_chars(name.data() + entity_prefix.size(), end, id);
        if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;
        return Property::entity(EntityId{id});
    }
    std::optional<Property> found;
    for_each_attribute([&](std::size_t index, auto member) {
        if (name == member.name) found = Property::attribute(index);
    });
    const auto aspect = static_cast<Aspect>(std::ranges::find(aspect_names, name) - aspect_names.begin());
    return aspect < Aspect::existence && aspect != Aspect::attributes ? Property{aspect} : found;
}

std::string name_of(const Property& property) {
    if (!property.key) return std::string{aspect_names.at(raw(property.aspect))};
    if (property.aspect == Aspect::attributes) return std::string{attribute_name(*property.key)};
    if (property.aspect == Aspect::metadata) return fmt::format("{}{}", metadata_prefix, property.metadata_key);
    return fmt::format("{}{}", entity_prefix, *property.key);
}

JsonText value_of(const protocol::SceneState& state, Slot slot, const Property& property) {
    switch (property.aspect) {
        case Aspect::name: return {json_string(state.names[slot])};
        case Aspect::position: return {spelled(state.poses[slot].position)};
        case Aspect::orientation: return {spelled(state.poses[slot].orientation)};
        case Aspect::scale: return {spelled(state.poses[slot].scale)};
        case Aspect::initial: return {spelled(state.initial(slot))};
        case Aspect::parent: return {slot == root_slot ? "null" : spelled(raw(state.ids[state.parents[slot]]))};
        case Aspect::attributes: return {spelled_attribute(*state.attributes[slot], property.key.value_or(0))};
        case Aspect::metadata:
            if (!property.key) return {spelled(*state.metadata[slot])};
            return {std::string{state.metadata[slot]->find(property.metadata_key).value_or("null")}};
        case Aspect::entities:
            if (!property.key) return {spelled(*state.entities[slot])};
            return {spelled_entity(*state.entities[slot], EntityId{*property.key})};
        case Aspect::existence: break;
    }
    return {};
}

std::vector<Property> properties_of(const protocol::SceneState& state, Slot slot) {
    std::vector<Property> properties{{Aspect::existence},   {Aspect::parent}, {Aspect::name},   {Aspect::position},
                                     {Aspect::orientation}, {Aspect::scale},  {Aspect::initial}};
    for_each_attribute([&](std::size_t index, auto) { properties.push_back(Property::attribute(index)); });
    for (const auto& entry : state.metadata[slot]->entries) properties.push_back(Property::metadata(entry.key));
    for (const auto& entity : state.entities[slot]->items) properties.push_back(Property::entity(entity.id));
    return properties;
}

std::uint64_t differing_attributes(const Attributes& left, const Attributes& right) {
    std::uint64_t bits = 0;
    for_each_attribute([&](std::size_t index, auto member) {
        if (left.*member.pointer != right.*member.pointer) bits |= std::uint64_t{1} << index;
    });
    return bits;
}

void copy_attribute(std::size_t index, const Attributes& from, Attributes& to) {
    for_each_attribute([&](std::size_t at, auto member) {
        if (at == index) to.*member.pointer = from.*member.pointer;
    });
}

std::optional<protocol::Animated> animated_as(const Property& property) {
    using protocol::Animated;
    if (property.aspect == Aspect::entities) return Animated::entities;
    if (property.aspect != Aspect::attributes || !property.key) return std::nullopt;
    const std::string_view name = attribute_name(*property.key);
    if (name == "visible") return Animated::visible;
    if (name == "rotation_2d") return Animated::rotation_2d;
    return name == "skew" ? std::optional{Animated::skew} : std::nullopt;
}

}  // namespace diorama::server
