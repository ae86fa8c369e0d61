// Checks that several commands share.
#pragma once

#include <diorama/collab.hpp>
#include <diorama/result.hpp>
#include <diorama/types.hpp>
#include <glm/ext/quaternion_double.hpp>
#include <optional>

#include "protocol/support.hpp"

namespace diorama::protocol {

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
