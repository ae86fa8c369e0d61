// What the FlatBuffers writer and reader agree on.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "protocol/codec/reflection.hpp"

namespace diorama::protocol::flat {

/// Lies in its table or vector byte for byte, so it is copied with memcpy.
template <class T>
concept Inline = Scalar<T> || FloatTuple<T> || is_flat_struct<T>;

static_assert(std::endian::native == std::endian::little, "FlatBuffers are little-endian");
static_assert(offsetof(Quat, x) == 0 && offsetof(Quat, w) == 3 * sizeof(float), "The wire has x, y, z, w");

/// A field's index in its table.
using Slot = std::uint16_t;

/// A union takes one slot for its tag and one for its value.
template <class T>
inline constexpr Slot slots_of = is_instance<T, std::variant> ? 2 : 1;

}  // namespace diorama::protocol::flat
