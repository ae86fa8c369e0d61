// The scheduler's part of a record, as schemas/scheduler.fbs describes it.
#pragma once

#include <diorama/commands.hpp>
#include <string>
#include <vector>

#include "server/rights.hpp"

namespace diorama::server {

/// Numbers the runs of actions, and the plays of clips, in the order they began.
enum class Serial : std::uint64_t {};

/// With what rights an action, a playback or a timer was started. Its role was at least editor.
struct Mandate {
    TokenId token{};
    NodeId subtree = root_id;
};

struct StartedAction {
    Serial serial{};
    NodeId node{};
    std::string tag{};
    std::string author{};
    Shared<Action> action{};
    Mandate mandate{};
};

/// The colour that an entity had when a fade or a tint began.
struct StartColor {
    Serial serial{};
    std::uint32_t part = 0;
    EntityId entity{};
    Color color{0};
};

struct ActionChanges {
    std::vector<Serial> ended{};
    std::vector<StartedAction> started{};
    // Progress
    std::vector<Serial> serials{};
    std::vector<double> elapsed{};
    std::vector<double> words{};
    std::vector<StartColor> colors{};
};

struct Keys {
    std::vector<Key> items{};
};

struct ClipTrack {
    NodeId node{};
    Interpolation interpolation = Interpolation::linear;
    Shared<Keys> keys{};
};

struct Clip {
    ClipId id{};
    NodeId node{};
    std::string name{};
    double length = 0;
    ClipMode mode = ClipMode::offset;
    std::vector<ClipTrack> tracks{};
};

struct Playback {
    ClipId clip{};
    Serial serial{};
    std::string author{};
    double time = 0;
    double speed = 1;
    float weight = 1;
    bool loop = true;
    bool ended = false;
    Mandate mandate{};
};

struct ClipChanges {
    std::vector<ClipId> removed{};
    std::vector<Shared<Clip>> added{};
    std::vector<ClipId> stopped{};
    std::vector<Playback> played{};
    // Progress
    std::vector<ClipId> ids{};
    std::vector<double> times{};
};

struct Timer {
    TimerId id{};
    NodeId node{};
    std::string name{};
    std::string author{};
    double delay = 0;
    double interval = 0;
    std::optional<std::uint32_t> count{};
    std::string event{};
    JsonText data{};
    Batch commands{};
    Mandate mandate{};
};

struct TimerChanges {
    std::vector<TimerId> removed{};
    std::vector<Shared<Timer>> added{};
    // Progress
    std::vector<TimerId> ids{};
    std::vector<double> elapsed{};
    std::vector<double> beats{};
    std::vector<std::uint64_t> firings{};
};

struct SchedulerChanges {
    Serial last_serial{};
    ActionChanges actions{};
    ClipChanges clips{};
    TimerChanges timers{};

    [[nodiscard]] bool empty() const;
    /// Roughly what it takes in memory.
    [[nodiscard]] std::size_t weight_bytes() const;
};

/// Roughly what a definition takes in memory, with all that it shares.
std::size_t weight_bytes(const Action& action);
std::size_t weight_bytes(const Clip& clip);
std::size_t weight_bytes(const Timer& timer);

}  // namespace diorama::server
