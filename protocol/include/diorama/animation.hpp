/// Motion that the server runs by itself: actions and keyframe clips. docs/scheduler.md gives the exact rules.
///
///     using namespace diorama::action;
///     op::RunAction{"ball", repeat_forever(sequence({move_by(1, {0, 2, 0}), move_by(1, {0, -2, 0})}))}
#pragma once

#include <diorama/node.hpp>
#include <diorama/types.hpp>
#include <optional>
#include <string>
#include <vector>

namespace diorama {

// clang-format off
enum class ActionType : std::uint8_t {
    delay, move_by, move_to, jump_by, bezier_by, scale_to, scale_by, skew_to, skew_by, rotate_2d_by, rotate_2d_to,
    rotate_to, rotate_by, show, hide, fade_to, fade_by, tint_to, tint_by, remove_self, emit,
    sequence, spawn, repeat, repeat_forever, speed, ease,
};

enum class Curve : std::uint8_t {
    in, out, in_out, sine_in, sine_out, sine_in_out, exponential_in, exponential_out, exponential_in_out,
    elastic_in, elastic_out, elastic_in_out, back_in, back_out, back_in_out, bounce_in, bounce_out, bounce_in_out,
};
// clang-format on

/// Each type takes only some of the fields. The functions in diorama::action fill in the right ones.
struct Action {
    std::optional<ActionType> type{};
    std::optional<double> duration{};
    std::vector<float> value{};
    std::vector<Action> actions{};
    std::optional<float> height{};
    std::optional<std::uint32_t> jumps{};
    std::vector<Vec3> points{};
    std::optional<Vec3> axis{};
    std::optional<float> degrees{};
    std::optional<std::uint32_t> times{};
    std::optional<double> factor{};
    std::optional<Curve> curve{};
    std::optional<double> rate{};
    std::optional<double> period{};
    std::string name{};
    JsonText data{};
};

namespace action {

Action delay(double seconds);
Action move_by(double seconds, Vec3 offset);
Action move_to(double seconds, Vec3 position);
Action jump_by(double seconds, Vec3 offset, float height, std::uint32_t jumps);
/// The points are relative to where the node starts.
Action bezier_by(double seconds, Vec3 control_1, Vec3 control_2, Vec3 end);
Action scale_to(double seconds, Vec3 scale);
Action scale_by(double seconds, Vec3 factor);
Action skew_to(double seconds, Vec2 degrees);
Action skew_by(double seconds, Vec2 degrees);
Action rotate_2d_to(double seconds, Vec2 degrees);
Action rotate_2d_by(double seconds, Vec2 degrees);
Action rotate_to(double seconds, Quat orientation);
Action rotate_by(double seconds, Vec3 axis, float degrees);
Action show();
Action hide();
/// Fades and tints change the colours of the node's meshes, sprites and lights.
Action fade_to(double seconds, float alpha);
Action fade_by(double seconds, float alpha);
Action tint_to(double seconds, Vec3 rgb);
Action tint_by(double seconds, Vec3 rgb);
Action remove_self();
Action emit(std::string event, JsonText data = {});

Action sequence(std::vector<Action> actions);
Action spawn(std::vector<Action> actions);
Action repeat(std::uint32_t times, Action action);
Action repeat_forever(Action action);
Action speed(double factor, Action action);
Action ease(Curve curve, Action action);

}  // namespace action

enum class ClipMode : std::uint8_t {
    offset,    ///< Keys are offsets from each node's initial state, and clips add up.
    absolute,  ///< Keys are the values themselves, as in glTF.
};

enum class Interpolation : std::uint8_t { linear, step, cubic_spline };

/// A cubic spline's slope at a key, in units a second.
struct Tangent {
    Vec3 position{0};
    Quat orientation{0, 0, 0, 0};
    Vec3 scale{0};
    std::vector<float> morph_weights{};

    bool operator==(const Tangent&) const = default;
};

struct Key {
    double time = 0;
    std::optional<Vec3> position{};
    std::optional<Quat> orientation{};
    std::optional<Vec3> scale{};
    std::vector<float> morph_weights{};
    Shared<Tangent> in_tangent{};
    Shared<Tangent> out_tangent{};
};

struct Track {
    NodeRef node{};
    /// By rising time.
    std::vector<Key> keys{};
    Interpolation interpolation = Interpolation::linear;
};

}  // namespace diorama
