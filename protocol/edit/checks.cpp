#include "protocol/edit/checks.hpp"

#include <diorama/limits.hpp>
#include <glm/ext/quaternion_geometric.hpp>

#include "protocol/codec/validate.hpp"

namespace diorama::protocol {

Status check_name(std::string_view name, std::string_view field) {
    if (name.size() <= limits::name_bytes) return {};
    return check_limit(name.size(), limits::name_bytes, "bytes in a name").error().in_field(field);
}

Result<Quat> unit_quaternion(const glm::dquat& value, std::string_view field) {
    const double length = glm::length(value);
    if (!(length > 0) || !std::isfinite(length)) return invalid_field(field, "must not be a zero quaternion");
    // One that is already as near to unit length as float32 gets is kept, so that storing it again changes nothing.
    constexpr double rounding = 1e-7;
    return Quat{std::abs(length - 1) < rounding ? value : value / length};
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

}  // namespace diorama::protocol
