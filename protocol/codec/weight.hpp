// Roughly what a described value takes in memory.
#pragma once

#include "protocol/codec/reflection.hpp"

namespace diorama::protocol {

template <class T>
std::size_t member_bytes(const T& value);

/// What a value takes beyond its own size. A type with a weight_bytes() is asked.
template <class T>
std::size_t owned_bytes(const T& value) {
    std::size_t bytes = 0;
    if constexpr (std::is_trivially_copyable_v<T>) {
        return 0;
    } else if constexpr (std::is_same_v<T, std::string>) {
        bytes = value.size();
    } else if constexpr (std::is_same_v<T, JsonText>) {
        bytes = value.text.size();
    } else if constexpr (requires { value.weight_bytes(); }) {
        bytes = value.weight_bytes();
    } else if constexpr (is_instance<T, std::vector>) {
        bytes = value.size() * sizeof(typename T::value_type);
        for (const auto& element : value) bytes += owned_bytes(element);
    } else if constexpr (is_instance<T, Shared>) {
        if (!value.empty()) bytes = sizeof(*value) + owned_bytes(*value);
    } else if constexpr (is_instance<T, std::optional>) {
        if (value) bytes = owned_bytes(*value);
    } else if constexpr (is_instance<T, std::variant>) {
        bytes = std::visit([](const auto& alternative) { return owned_bytes(alternative); }, value);
    } else {
        bytes = member_bytes(value);
    }
    return bytes;
}

template <class T>
std::size_t member_bytes(const T& value) {
    std::size_t bytes = 0;
    for_each_member<T>([&](auto member) { bytes += owned_bytes(value.*member.pointer); });
    return bytes;
}

}  // namespace diorama::protocol
