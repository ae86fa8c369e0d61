// Checks that several commands share.
#pragma once

#include <cmath>
#include <diorama/collab.hpp>
#include <diorama/result.hpp>
#include <diorama/types.hpp>
#include <glm/ext/quaternion_double.hpp>
#include <glm/ext/quaternion_geometric.hpp>
#include <optional>

#include "protocol/support.hpp"

namespace diorama::protocol {

/// Nothing for a zero quaternion. It is inline for the sake of bulk commands.
inline std::optional<Quat> normalised(const glm::dquat& value) {
    const double length = glm::length(value);
    // One that is already as near to unit length as float32 gets is kept, so that storing it again changes nothing.
    constexpr double rounding = 1e-7;
    if (std::abs(length - 1) < rounding) return Quat{value};
    if (!(length > 0) || !std::isfinite(length)) return std::nullopt;
    return Quat{value / length};
}

/// These name `field` in their errors.
Status check_name(std::string_view name, std::string_view field);
/// Refuses a zero quaternion.
Result<Quat> unit_quaternion(const glm::dquat& value, std::string_view field);
/// The canonical spelling of an event's data, within its limit. Empty stays empty.
Result<JsonText> event_data(const JsonText& data, std::string_view field = "data");

/// Refuses what the server would end the connection for.
Status check_presence(const Presence& presence);

template <class T>
Result<T> required(const std::optional<T>& value, std::string_view field) {
    if (!value) return invalid_field(field, "is required");
    return *value;
}

}  // namespace diorama::protocol
