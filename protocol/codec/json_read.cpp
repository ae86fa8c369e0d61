// Commands from JSON, driven by their descriptions.
#include <fmt/format.h>

#include <boost/mp11/algorithm.hpp>
#include <cmath>
#include <diorama/json.hpp>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>

#include "protocol/codec/asset_descriptions.hpp"
#include "protocol/codec/command_descriptions.hpp"
#include "protocol/codec/json_assets.hpp"
#include "protocol/codec/json_document.hpp"
#include "protocol/codec/json_object.hpp"
#include "protocol/codec/json_shape.hpp"
#include "protocol/codec/json_text.hpp"
#include "protocol/codec/message_descriptions.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

using Names = std::span<const std::string_view>;

Error must_be(std::string_view wanted, const Json& found) {
    std::string shown;
    if (found.is_string()) {
        shown = quote(found.get_ref<const std::string&>());
    } else if (found.is_array()) {
        shown = fmt::format("an array of {}", found.size());
    } else {
        shown = found.is_object() ? "an object" : found.dump();
    }
    return make_error(Errc::invalid_argument, "must be {}, not {}", wanted, shown);
}

std::string one_of(Names names) { return fmt::format("one of {}", fmt::join(names, ", ")); }

Result<std::size_t> read_choice(const Json& json, Names names) {
    const auto found = json.is_string() ? std::ranges::find(names, json.get_ref<const std::string&>()) : names.end();
    if (found == names.end()) return must_be(one_of(names), json);
    return static_cast<std::size_t>(found - names.begin());
}

Result<std::size_t> read_tag(const Json& object, std::string_view key, Names names) {
    const auto tag = object.find(key);
    if (tag == object.end()) return invalid_field(key, "is missing; give " + one_of(names));
    auto choice = read_choice(*tag, names);
    if (!choice) return std::move(choice).error().in_field(key);
    return choice;
}

/// A place that a key of an object can fill. Lists of these keep the loops over keys out of the templates.
struct Target {
    std::string_view key;
    void* place = nullptr;
    Status (*read)(const Json&, void* place) = nullptr;  ///< None for a tag, which is read first.
};
using Targets = std::vector<Target>;

Error unknown_field(std::string_view key, const Targets& targets) {
    std::vector<std::string_view> keys(targets.size());
    std::ranges::transform(targets, keys.begin(), &Target::key);
    return invalid_field(path_step(key), "is not a field here; use " + one_of(keys));
}

Status fill(const Json& object, const Targets& targets) {
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        const auto target = std::ranges::find(targets, key, &Target::key);
        if (target == targets.end()) return unknown_field(key, targets);
        if (!target->read) continue;
        if (auto status = target->read(value, target->place); !status) return std::move(status).error().in_field(key);
    }
    return {};
}

Status read(const Json& json, bool& value) {
    if (!json.is_boolean()) return must_be("true or false", json);
    value = json.get<bool>();
    return {};
}

template <std::floating_point Number>
Status read(const Json& json, Number& value) {
    if (!json.is_number()) return must_be("a number", json);
    const auto number = json.get<double>();
    if (!fits_float(number)) return must_be("within the range of a 32-bit float", json);
    value = static_cast<Number>(number);
    return {};
}

/// 3.0 and 3e0 count: many encoders cannot tell them from 3.
template <std::integral Integer>
Status read(const Json& json, Integer& value) {
    using Range = std::numeric_limits<Integer>;
    // A long double holds every 64-bit integer.
    const auto number = json.is_number() ? json.get<long double>() : std::nanl("");
    if (number != std::trunc(number) || number < Range::min() || number > Range::max()) {
        return must_be(fmt::format("a whole number from {} to {}", Range::min(), Range::max()), json);
    }
    value = static_cast<Integer>(number);
    return {};
}

template <class Enum>
    requires std::is_enum_v<Enum>
Status read(const Json& json, Enum& value) {
    if constexpr (NamedEnum<Enum>) {
        DIORAMA_LET(choice, read_choice(json, enum_names<Enum>));
        value = static_cast<Enum>(choice);
    } else {
        std::underlying_type_t<Enum> number = 0;
        DIORAMA_TRY(read(json, number));
        value = Enum{number};
    }
    return {};
}

Status read(const Json& json, std::string& value) {
    if (!json.is_string()) return must_be("a string", json);
    value = json.get_ref<const std::string&>();
    return {};
}

Status read(const Json& json, JsonText& value) {
    value.text = json.dump();
    return {};
}

Status read(const Json& json, Metadata& value) {
    if (!json.is_object()) return must_be("an object", json);
    for (const auto& [key, entry] : json.get_ref<const Json::object_t&>())
        value.entries.push_back({key, {entry.dump()}});
    return {};
}

Status read_floats(const Json& json, std::span<float> floats) {
    if (!json.is_array() || json.size() != floats.size()) {
        return must_be(fmt::format("an array of {} numbers", floats.size()), json);
    }
    for (std::size_t index = 0; index < floats.size(); ++index) DIORAMA_TRY(read(json[index], floats[index]));
    return {};
}

template <FloatTuple T>
Status read(const Json& json, T& value) {
    Floats<T> floats;
    floats.fill(1);
    const bool lacks_alpha = std::is_same_v<T, Color> && json.size() == 3;
    DIORAMA_TRY(read_floats(json, std::span{floats}.first(lacks_alpha ? 3 : floats.size())));
    value = from_floats<T>(floats);
    return {};
}

template <class Id>
Status read(const Json& json, Ref<Id>& value) {
    if (json.is_number()) return read(json, value.id.emplace());
    // An empty name would read as "not given", and so as the default.
    if (!read(json, value.name) || value.name.empty()) return must_be("an id or a name", json);
    return {};
}

// These call each other.
template <class T>
Status read(const Json& json, std::optional<T>& value);
template <class T>
Status read(const Json& json, std::vector<T>& values);
template <class T>
Status read(const Json& json, Shared<T>& value);
template <class T>
Status read(const Json& json, Nullable<T>& value);
template <class T>
Status read(const Json& json, Varied<T>& value);
template <Described T>
Status read(const Json& json, T& value);
Status read(const Json& json, Action& action);
Status read(const Json& json, Command& command);

template <class T>
Target target(std::string_view key, T& place) {
    return {key, &place, [](const Json& json, void* erased) { return read(json, *static_cast<T*>(erased)); }};
}

template <Described T>
void add_targets(T& value, Targets& targets) {
    for_each_member<T>([&](auto member) {
        auto& place = value.*member.pointer;
        using Place = std::remove_cvref_t<decltype(place)>;
        if constexpr (!Flattened<Place>) {
            targets.push_back(target(member.name, place));
        } else if constexpr (Described<Place>) {
            add_targets(place, targets);
        }
    });
}

Targets no_targets() {
    constexpr std::size_t most_fields = 32;
    Targets targets;
    targets.reserve(most_fields);
    return targets;
}

/// Reads an object whose tag chooses an alternative. `targets` has the fields that all alternatives share.
template <class Variant>
Status read_variant(const Json& json, Variant& value, Targets& targets) {
    if (!json.is_object()) return must_be("an object", json);
    constexpr auto& names = alternative_names<Variant>;
    DIORAMA_LET(choice, read_tag(json, tag_key<Variant>, names));
    targets.push_back({tag_key<Variant>});
    boost::mp11::mp_with_index<names.size()>(
        choice, [&](auto index) { add_targets(value.template emplace<index + 1>(), targets); });
    return fill(json, targets);
}

template <Described T>
Status read_object(const Json& json, T& value) {
    if (!json.is_object()) return must_be("an object", json);
    auto targets = no_targets();
    add_targets(value, targets);
    if constexpr (std::is_same_v<T, Entity>) {
        return read_variant(json, value.data, targets);
    } else {
        return fill(json, targets);
    }
}

template <class T>
Status read(const Json& json, std::optional<T>& value) {
    return read(json, value.emplace());
}

template <class T>
Status read(const Json& json, std::vector<T>& values) {
    if (!json.is_array()) return must_be("an array", json);
    // Grown one at a time: a long array of zeros must not cost a large T each before its first is refused.
    for (const auto& element : json) {
        if (auto status = read(element, values.emplace_back()); !status) {
            return std::move(status).error().in_field(path_step(values.size() - 1));
        }
    }
    return {};
}

template <class T>
Status read(const Json& json, Shared<T>& value) {
    T inner{};
    DIORAMA_TRY(read(json, inner));
    value = std::move(inner);
    return {};
}

template <class T>
Status read(const Json& json, Nullable<T>& value) {
    return json.is_null() ? Status{} : read(json, value.value);
}

template <class T>
Status read(const Json& json, Varied<T>& value) {
    return json.is_object() ? read_object(json, value) : read(json, value.base);
}

template <Described T>
Status read(const Json& json, T& value) {
    return read_object(json, value);
}

Status read(const Json& json, Action& action) {
    if (!json.is_object()) return must_be("an object", json);
    auto targets = no_targets();
    add_targets(action, targets);
    if (const auto value = json.find("value"); value != json.end() && value->is_number()) {
        *std::ranges::find(targets, "value", &Target::key) = target("value", action.value.emplace_back());
    }
    if (json.contains("action")) {
        if (json.contains("actions")) return invalid_field("action", "cannot be given along with actions");
        targets.push_back(target("action", action.actions.emplace_back()));
    }
    return fill(json, targets);
}

/// The recursion ends with the entity's own nesting, since the object has been read as one.
void add_paths(const Json& object, const std::string& prefix, std::vector<std::string>& paths) {
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        if (value.is_object()) {
            add_paths(value, prefix + key + ".", paths);
        } else if (key != "type" && key != "id") {
            paths.push_back(prefix + key);
        }
    }
}

/// Unless it lists its fields, a set_entity changes those that its value spells out.
Status infer_fields(const Json& json, op::SetEntity& command) {
    const auto value = json.find("value");
    if (value == json.end()) return invalid_field("value", "is missing");
    if (json.contains("fields")) return {};
    add_paths(*value, "", command.fields);
    if (command.fields.empty()) return invalid_field("value", "has no field to change");
    return {};
}

Status read(const Json& json, Command& command) {
    auto targets = no_targets();
    DIORAMA_TRY(read_variant(json, command.op, targets));
    auto* const set_entity = std::get_if<op::SetEntity>(&command.op);
    return set_entity ? infer_fields(json, *set_entity) : Status{};
}

Status parse_command(std::string_view command_text, std::string_view text, Command& command) {
    Json json;
    DIORAMA_TRY(parse_json(command_text, text, json));
    return read(json, command);
}

Status parse_object(std::string_view text, const Targets& targets) {
    const auto body = trim_json(text);
    if (body.empty()) return {};
    if (!body.starts_with('{')) return malformed_at(text, body, "expected a JSON object");
    DIORAMA_TRY(check_json_depth(body));
    Json json;
    DIORAMA_TRY(parse_json(body, text, json));
    return fill(json, targets);
}

template <Described T>
Result<T> parse_as(std::string_view text) {
    T value;
    Targets targets;
    add_targets(value, targets);
    DIORAMA_TRY(parse_object(text, targets));
    return value;
}

/// A Vec4 may leave out its last number, which is then 1. That suits a colour and a tangent, but not weights.
Status read_weights(const Json& json, void* weights) {
    const auto is_short = [](const Json& element) { return element.is_array() && element.size() == 3; };
    if (json.is_array() && std::ranges::any_of(json, is_short))
        return invalid("must have four numbers for each vertex");
    return read(json, *static_cast<std::vector<Vec4>*>(weights));
}

}  // namespace

Result<Geometry> parse_geometry(std::string_view text) {
    Geometry geometry;
    Targets targets;
    add_targets(geometry, targets);
    std::ranges::find(targets, "weights", &Target::key)->read = read_weights;
    DIORAMA_TRY(parse_object(text, targets));
    return geometry;
}

Result<Surface> parse_surface(std::string_view text) { return parse_as<Surface>(text); }
Result<Matrices> parse_matrices(std::string_view text) { return parse_as<Matrices>(text); }

Status parse_spatial_query(std::string_view text, std::vector<Ray>& rays, std::optional<Box>& box) {
    return parse_object(text, {target("rays", rays), target("box", box)});
}

Result<SceneSettings> parse_settings(std::string_view text) { return parse_as<SceneSettings>(text); }

Result<Step> parse_step(std::string_view text) {
    Step step;
    DIORAMA_TRY(parse_object(text, {target("dt", step.dt), target("ticks", step.ticks)}));
    return step;
}

}  // namespace diorama::protocol

diorama::Result<diorama::Batch> diorama::parse_batch(std::string_view text, BatchSyntax syntax) {
    DIORAMA_LET(commands, protocol::split_batch(text, syntax));
    Batch batch;
    batch.reserve(commands.size());
    for (const auto command : commands) {
        auto status = protocol::parse_command(command, text, batch.emplace_back());
        if (status) continue;
        if (status.error().code == Errc::malformed) return std::move(status).error();
        return std::move(status).error().in_command(batch.size() - 1);
    }
    return batch;
}
