// What each type of action takes, and what it changes.
#pragma once

#include <array>
#include <diorama/animation.hpp>

namespace diorama::server {

/// A set of the things that actions change.
using Channels = std::uint16_t;

namespace channel {
inline constexpr Channels position = 1U << 0U;
inline constexpr Channels orientation = 1U << 1U;
inline constexpr Channels scale = 1U << 2U;
inline constexpr Channels skew = 1U << 3U;
inline constexpr Channels rotation_2d = 1U << 4U;
inline constexpr Channels visible = 1U << 5U;
inline constexpr Channels alpha = 1U << 6U;
inline constexpr Channels tint = 1U << 7U;
inline constexpr Channels events = 1U << 8U;
inline constexpr Channels life = 1U << 9U;

inline constexpr Channels colors = alpha | tint;
inline constexpr Channels matrix_only = skew | rotation_2d;
inline constexpr Channels transform = position | orientation | scale | matrix_only;
}  // namespace channel

/// A set of an Action's members.
using ActionFields = std::uint16_t;

namespace takes {
inline constexpr ActionFields duration = 1U << 0U;
inline constexpr ActionFields value = 1U << 1U;
inline constexpr ActionFields children = 1U << 2U;
inline constexpr ActionFields child = 1U << 3U;
inline constexpr ActionFields jumps = 1U << 4U;  ///< With height.
inline constexpr ActionFields points = 1U << 5U;
inline constexpr ActionFields axis = 1U << 6U;  ///< With degrees.
inline constexpr ActionFields times = 1U << 7U;
inline constexpr ActionFields factor = 1U << 8U;
inline constexpr ActionFields curve = 1U << 9U;   ///< With rate or period.
inline constexpr ActionFields event = 1U << 10U;  ///< A name, with data.

inline constexpr ActionFields timed_value = duration | value;
}  // namespace takes

struct TypeInfo {
    std::string_view name;
    ActionFields fields = 0;
    /// How many numbers `value` has.
    std::uint8_t value_size = 0;
    /// The words of state that a type with no children keeps, as schemas/scheduler.fbs lists them.
    std::uint8_t words = 0;
    Channels changes = 0;
    /// Where it ends does not depend on where it starts.
    bool absolute = false;
};

/// Indexed by ActionType.
inline constexpr std::array<TypeInfo, raw(ActionType::ease) + 1> action_types{{
    {"delay", takes::duration},
    {"move_by", takes::timed_value, 3, 3, channel::position},
    {"move_to", takes::timed_value, 3, 6, channel::position, true},
    {"jump_by", takes::timed_value | takes::jumps, 3, 3, channel::position},
    {"bezier_by", takes::duration | takes::points, 0, 3, channel::position},
    {"scale_to", takes::timed_value, 3, 3, channel::scale, true},
    {"scale_by", takes::timed_value, 3, 3, channel::scale},
    {"skew_to", takes::timed_value, 2, 2, channel::skew, true},
    {"skew_by", takes::timed_value, 2, 2, channel::skew},
    {"rotate_2d_by", takes::timed_value, 2, 2, channel::rotation_2d},
    {"rotate_2d_to", takes::timed_value, 2, 2, channel::rotation_2d, true},
    {"rotate_to", takes::timed_value, 4, 4, channel::orientation, true},
    {"rotate_by", takes::duration | takes::axis, 0, 4, channel::orientation},
    {"show", 0, 0, 0, channel::visible, true},
    {"hide", 0, 0, 0, channel::visible, true},
    {"fade_to", takes::timed_value, 1, 0, channel::alpha, true},
    {"fade_by", takes::timed_value, 1, 0, channel::alpha},
    {"tint_to", takes::timed_value, 3, 0, channel::tint, true},
    {"tint_by", takes::timed_value, 3, 0, channel::tint},
    {"remove_self", 0, 0, 0, channel::life},
    {"emit", takes::event, 0, 0, channel::events},
    {"sequence", takes::children},
    {"spawn", takes::children},
    {"repeat", takes::child | takes::times},
    {"repeat_forever", takes::child},
    {"speed", takes::child | takes::factor},
    {"ease", takes::child | takes::curve},
}};

constexpr const TypeInfo& info(ActionType type) { return action_types[raw(type)]; }
constexpr bool is_leaf(ActionType type) { return (info(type).fields & (takes::child | takes::children)) == 0; }

/// For an action that has passed check_action().
inline ActionType type_of(const Action& action) { return action.type.value_or(ActionType::delay); }

}  // namespace diorama::server
