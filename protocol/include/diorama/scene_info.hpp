/// What a scene has besides its nodes: settings, a clock and events.
#pragma once

#include <diorama/types.hpp>
#include <string>

namespace diorama {

enum class ClockKind : std::uint8_t {
    realtime,  ///< The scene ticks by itself.
    manual,    ///< The scene ticks only when it is told to step.
};

/// Ticks a second, unless the daemon or the scene is told otherwise.
inline constexpr double default_tick_rate = 60;

/// Fixed when the scene is created.
struct SceneSettings {
    ClockKind clock = ClockKind::realtime;
    double tick_rate = 0;    ///< Ticks a second. 0 asks for the daemon's own rate.
    bool in_memory = false;  ///< The scene is never stored, and ends with the daemon.

    bool operator==(const SceneSettings&) const = default;
};

struct SceneInfo {
    std::string name{};
    SceneSettings settings{};

    bool operator==(const SceneInfo&) const = default;
};

struct SceneClock {
    double time = 0;  ///< Scaled seconds since the scene was created.
    double time_scale = 1;
    bool paused = false;

    bool operator==(const SceneClock&) const = default;
};

/// How a subscriber is sent positions, orientations and scales. docs/encodings.md specifies each.
enum class Encoding : std::uint8_t {
    plain,      ///< Ordinary FlatBuffers vectors.
    packed,     ///< Exact, in about half the bytes.
    quantised,  ///< Within a stated error, in far fewer.
};

enum class EventKind : std::uint8_t {
    custom,           ///< From an emit command or action.
    action_finished,  ///< The name is the action's tag.
    clip_ended,       ///< The name is the clip's.
    timer_fired,      ///< The name is the timer's event name, or else its own.
};

struct Event {
    EventKind kind = EventKind::custom;
    Revision revision{};
    NodeId node{};
    std::string name{};
    JsonText data{};
    std::string author{};  ///< The user who caused it.

    bool operator==(const Event&) const = default;
};

/// The ids from `first` up to, and not including, `end`.
struct IdRange {
    std::uint64_t first = 0;
    std::uint64_t end = 0;

    [[nodiscard]] std::uint64_t size() const { return end - first; }
    bool operator==(const IdRange&) const = default;
};

}  // namespace diorama
