// How the components of a pose become 32-bit words, and back. docs/encodings.md specifies each.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "protocol/model/fields.hpp"

namespace diorama::protocol::packing {

/// The first byte of a section.
namespace flag {
inline constexpr std::uint8_t field = 0x03;
inline constexpr std::uint8_t quantised = 0x04;
inline constexpr std::uint8_t absolute = 0x08;
inline constexpr std::uint8_t same_handles = 0x10;
inline constexpr std::uint8_t all = field | quantised | absolute | same_handles;
}  // namespace flag

/// A field's number in a section's flags.
template <class Field>
inline constexpr std::uint8_t field_number =
    Field::index - field::Position::index;  // NOLINT(misc-redundant-expression)
static_assert(field_number<field::Orientation> == 1 && field_number<field::Scale> == 2);
inline constexpr std::size_t pose_field_count = 3;

/// Calls `visit` with an instance of each field's type.
constexpr void for_each_pose_field(auto&& visit) {
    visit(field::Position{});
    visit(field::Orientation{});
    visit(field::Scale{});
}

template <class Value>
inline constexpr std::size_t component_count = sizeof(Value) / sizeof(float);
template <class Value>
using Components = std::array<float, component_count<Value>>;
template <class Value>
using Words = std::array<std::uint32_t, component_count<Value>>;

inline constexpr std::uint32_t sign_bit = 0x8000'0000;

inline std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline float float_of(std::uint32_t bits) { return std::bit_cast<float>(bits); }

/// Negates `word` if the top bit of `sign` is set.
inline std::uint32_t with_sign(std::uint32_t word, std::uint32_t sign) {
    const std::uint32_t flip = 0U - (sign >> 31U);
    return (word ^ flip) - flip;
}

inline std::uint32_t zigzag(std::uint32_t difference) { return (difference << 1U) ^ (0U - (difference >> 31U)); }
inline std::uint32_t unzigzag(std::uint32_t number) { return (number >> 1U) ^ (0U - (number & 1U)); }

struct Exact {
    static std::uint32_t word(float component) { return bits_of(component); }
    static float component(std::uint32_t word) { return float_of(word); }
};

template <class Field>
struct Quantised;

/// Steps of 1/1024 up to 8192, where floats themselves have that step. From there on, each float is one step.
template <>
struct Quantised<field::Position> {
    static constexpr float grid_end = 8192;
    static constexpr std::uint32_t grid_steps = 1U << 23U;
    static constexpr std::uint32_t far_offset = std::bit_cast<std::uint32_t>(grid_end) - grid_steps;

    static std::uint32_t word(float component) {
        const float size = std::abs(component);
        // The addition does the rounding.
        const std::uint32_t steps =
            size < grid_end ? bits_of(size + grid_end) - bits_of(grid_end) : bits_of(size) - far_offset;
        return with_sign(steps, bits_of(component));
    }
    static float component(std::uint32_t word) {
        const std::uint32_t steps = with_sign(word, word);
        if (steps >= grid_steps) return float_of((steps + far_offset) | (word & sign_bit));
        return static_cast<float>(static_cast<std::int32_t>(word)) * (grid_end / grid_steps);
    }
};

template <>
struct Quantised<field::Orientation> {
    /// Floats near it have a step of 1/4096.
    static constexpr float rounder = 3072;

    static std::uint32_t word(float component) { return bits_of(component + rounder) - bits_of(rounder); }
};

/// A float with 13 bits of fraction.
template <>
struct Quantised<field::Scale> {
    static constexpr unsigned dropped_bits = 10;
    static constexpr std::uint32_t largest_float = 0x7f7f'ffff;

    static std::uint32_t word(float component) {
        const std::uint32_t rounded = (bits_of(component) & ~sign_bit) + (1U << (dropped_bits - 1));
        return (std::min(rounded, largest_float) | (bits_of(component) & sign_bit)) >> dropped_bits;
    }
    static float component(std::uint32_t word) { return float_of(word << dropped_bits); }
};

template <class Code, class Value>
Words<Value> words_of(const Value& value) {
    const auto components = std::bit_cast<Components<Value>>(value);
    Words<Value> words{};
    for (std::size_t axis = 0; axis < words.size(); ++axis) words[axis] = Code::word(components[axis]);
    return words;
}

/// The words of a quantised orientation must not all be zero.
template <class Code, class Value>
Value value_of(const Words<Value>& words) {
    Components<Value> components{};
    if constexpr (std::is_same_v<Code, Quantised<field::Orientation>>) {
        const auto steps = [&](std::size_t axis) -> double { return static_cast<std::int32_t>(words[axis]); };
        double squares = 0;
        for (std::size_t axis = 0; axis < words.size(); ++axis) squares += steps(axis) * steps(axis);
        const double length = std::sqrt(squares);
        for (std::size_t axis = 0; axis < words.size(); ++axis) {
            components[axis] = static_cast<float>(steps(axis) / length);
        }
    } else {
        for (std::size_t axis = 0; axis < words.size(); ++axis) components[axis] = Code::component(words[axis]);
    }
    return std::bit_cast<Value>(components);
}

template <class Code, class Field>
Words<typename Field::Value> default_words() {
    return words_of<Code>(Field::get(NodeValues{}));
}

}  // namespace diorama::protocol::packing
