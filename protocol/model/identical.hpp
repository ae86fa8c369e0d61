// Whether a value can stand in for another in a replica.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

namespace diorama::protocol {

/// Unlike ==, it tells 0 from -0 in a vector, a quaternion or a pose.
template <class Value>
bool identical(const Value& left, const Value& right) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
        using Bits = std::array<std::uint32_t, sizeof(Value) / sizeof(float)>;
        return std::bit_cast<Bits>(left) == std::bit_cast<Bits>(right);
    } else {
        return left == right;
    }
}

}  // namespace diorama::protocol
