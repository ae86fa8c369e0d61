#include "protocol/edit/checks.hpp"

#include <algorithm>
#include <cmath>
#include <diorama/limits.hpp>
#include <glm/ext/quaternion_geometric.hpp>

#include "protocol/codec/reflection.hpp"
#include "protocol/codec/validate.hpp"

namespace diorama::protocol {

Status check_name(std::string_view name, std::string_view field) {
    if (name.size() <= limits::name_bytes) return {};
    return check_limit(name.size(), limits::name_bytes, "bytes in a name").error().in_field(field);
}

Result<Quat> unit_quaternion(const glm::dquat& value, std::string_view field) {
    if (const auto unit = normalised(value)) return *unit;
    return invalid_field(field, "must not be a zero quaternion");
}

Result<JsonText> event_data(const JsonText& data, std::string_view field) {
    if (data.text.empty()) return data;
    auto text = canonical_json(data.text);
    if (!text) return std::move(text).error().in_field(field);
    if (auto fits = check_limit(text->size(), limits::event_data_bytes, "bytes of event data"); !fits) {
        return std::move(fits).error().in_field(field);
    }
    return JsonText{std::move(*text)};
}

Status check_presence(const Presence& presence) {
    const auto all = [](const auto& value, auto&& holds) { return std::ranges::all_of(to_floats(value), holds); };
    const auto finite = [](float number) { return std::isfinite(number); };
    DIORAMA_TRY(check_limit(presence.name.size(), limits::user_name_bytes, "bytes in a presence's name"));
    if (!is_utf8(presence.name)) return invalid_field("name", "must be UTF-8");
    if (presence.color && !all(*presence.color, [](float part) { return part >= 0 && part <= 1; })) {
        return invalid_field("color", "must be from 0 to 1");
    }
    DIORAMA_TRY(check_limit(presence.selection.size(), limits::selected_nodes, "selected nodes"));
    if (const auto& pose = presence.viewpoint;
        pose && !(all(pose->position, finite) && all(pose->orientation, finite) && all(pose->scale, finite))) {
        return invalid_field("viewpoint", "must be finite");
    }
    if (presence.data.text.empty()) return {};
    DIORAMA_TRY(check_limit(presence.data.text.size(), limits::presence_data_bytes, "bytes of a presence's data"));
    if (!is_utf8(presence.data.text)) return invalid_field("data", "must be UTF-8");
    if (auto json = canonical_json(presence.data.text); !json) return std::move(json).error().in_field("data");
    return {};
}

}  // namespace diorama::protocol
