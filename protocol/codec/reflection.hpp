// Walks types that have a Boost.Describe description, and sorts types into the kinds that a walk tells apart.
#pragma once

#include <array>
#include <bit>
#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <diorama/types.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace diorama::protocol {

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

/// Specialise it for a described type that its schema declares as a `struct`. It must have that struct's layout.
template <class T>
inline constexpr bool is_flat_struct = false;

template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

/// An enum with names. Ids and revisions have none.
template <class T>
concept NamedEnum = boost::describe::has_describe_enumerators<T>::value;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// A fixed number of floats.
template <class T>
concept FloatTuple = std::is_same_v<T, Vec2> || std::is_same_v<T, Vec3> || std::is_same_v<T, Color> ||
                     std::is_same_v<T, Quat> || std::is_same_v<T, Mat4>;

template <FloatTuple T>
using Floats = std::array<float, sizeof(T) / sizeof(float)>;

/// In the order of JSON and the wire, whichever order GLM keeps a quaternion in.
template <FloatTuple T>
constexpr Floats<T> to_floats(const T& value) {
    if constexpr (std::is_same_v<T, Quat>) {
        return {value.x, value.y, value.z, value.w};
    } else {
        return std::bit_cast<Floats<T>>(value);
    }
}

template <FloatTuple T>
constexpr T from_floats(const Floats<T>& floats) {
    if constexpr (std::is_same_v<T, Quat>) {
        return {floats[3], floats[0], floats[1], floats[2]};
    } else {
        return std::bit_cast<T>(floats);
    }
}

/// The descriptors of T's members. Each has a static `name` and `pointer`.
template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_public>;

/// Calls `visit` with the descriptor of each member of T, in order.
template <class T>
constexpr void for_each_member(auto&& visit) {
    [&]<template <class...> class List, class... Member>(List<Member...>) { (visit(Member{}), ...); }(Members<T>{});
}

/// The same, until `visit` returns true. Returns whether it did.
template <class T>
constexpr bool any_member(auto&& visit) {
    return [&]<template <class...> class List, class... Member>(List<Member...>) {
        return (visit(Member{}) || ...);
    }(Members<T>{});
}

/// Indexed by value: a described enum counts from 0, with no gaps.
template <NamedEnum Enum>
inline constexpr auto enum_names = []<template <class...> class List, class... Enumerator>(List<Enumerator...>) {
    return std::array<std::string_view, sizeof...(Enumerator)>{Enumerator::name...};
}(boost::describe::describe_enumerators<Enum>{});

template <NamedEnum Enum>
constexpr bool has_name(Enum value) {
    return static_cast<std::size_t>(value) < enum_names<Enum>.size();
}

/// "unknown" for a value from a later version.
template <NamedEnum Enum>
constexpr std::string_view enum_name(Enum value) {
    return has_name(value) ? enum_names<Enum>[static_cast<std::size_t>(value)] : "unknown";
}

template <NamedEnum Enum>
constexpr std::optional<Enum> enum_from_name(std::string_view name) {
    for (std::size_t value = 0; value < enum_names<Enum>.size(); ++value) {
        if (enum_names<Enum>[value] == name) return static_cast<Enum>(value);
    }
    return std::nullopt;
}

}  // namespace diorama::protocol
