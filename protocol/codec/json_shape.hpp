// Where JSON spells a value otherwise than its struct does. The field paths in errors follow the JSON spelling.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/scene_info.hpp>

#include "protocol/codec/reflection.hpp"

namespace diorama::protocol {

/// Its members are written straight into the object that holds it.
template <class T>
concept Flattened = std::is_same_v<T, Properties> || std::is_same_v<T, SceneSettings> || is_instance<T, std::variant>;

/// The key that names a variant's alternative.
template <class Variant>
inline constexpr std::string_view tag_key = std::is_same_v<Variant, op::Any> ? "op" : "type";

/// The `json_name` of each alternative after monostate.
template <class Variant>
inline constexpr auto alternative_names = nullptr;
template <class... Alternatives>
inline constexpr auto alternative_names<std::variant<std::monostate, Alternatives...>> =
    std::array{Alternatives::json_name...};

/// False for NaN, and for a number that would round to infinity as a float.
constexpr bool fits_float(double value) {
    constexpr double rounds_to_infinity = 0x1.ffffffp127;
    return value > -rounds_to_infinity && value < rounds_to_infinity;
}

}  // namespace diorama::protocol
