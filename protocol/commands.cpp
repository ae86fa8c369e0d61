#include <diorama/commands.hpp>

namespace diorama {

Command::Command() = default;
Command::Command(const Command&) = default;
Command::Command(Command&&) noexcept = default;
Command& Command::operator=(const Command&) = default;
Command& Command::operator=(Command&&) noexcept = default;
Command::~Command() = default;

namespace action {
namespace {

template <class Vector>
Action simple(ActionType type, double seconds, Vector value) {
    Action result{.type = type, .duration = seconds};
    for (int axis = 0; axis < Vector::length(); ++axis) result.value.push_back(value[axis]);
    return result;
}

Action around(Action outer, Action inner) {
    outer.actions.push_back(std::move(inner));
    return outer;
}

}  // namespace
}  // namespace action

Action action::delay(double seconds) { return {.type = ActionType::delay, .duration = seconds}; }
Action action::move_by(double seconds, Vec3 offset) { return simple(ActionType::move_by, seconds, offset); }
Action action::move_to(double seconds, Vec3 position) { return simple(ActionType::move_to, seconds, position); }
Action action::scale_to(double seconds, Vec3 scale) { return simple(ActionType::scale_to, seconds, scale); }
Action action::scale_by(double seconds, Vec3 factor) { return simple(ActionType::scale_by, seconds, factor); }
Action action::skew_to(double seconds, Vec2 degrees) { return simple(ActionType::skew_to, seconds, degrees); }
Action action::skew_by(double seconds, Vec2 degrees) { return simple(ActionType::skew_by, seconds, degrees); }
Action action::rotate_2d_to(double seconds, Vec2 degrees) { return simple(ActionType::rotate_2d_to, seconds, degrees); }
Action action::rotate_2d_by(double seconds, Vec2 degrees) { return simple(ActionType::rotate_2d_by, seconds, degrees); }
Action action::tint_to(double seconds, Vec3 rgb) { return simple(ActionType::tint_to, seconds, rgb); }
Action action::tint_by(double seconds, Vec3 rgb) { return simple(ActionType::tint_by, seconds, rgb); }
Action action::fade_to(double seconds, float alpha) { return {ActionType::fade_to, seconds, {alpha}}; }
Action action::fade_by(double seconds, float alpha) { return {ActionType::fade_by, seconds, {alpha}}; }
Action action::show() { return {ActionType::show}; }
Action action::hide() { return {ActionType::hide}; }
Action action::remove_self() { return {ActionType::remove_self}; }

Action action::jump_by(double seconds, Vec3 offset, float height, std::uint32_t jumps) {
    auto result = simple(ActionType::jump_by, seconds, offset);
    result.height = height;
    result.jumps = jumps;
    return result;
}

Action action::bezier_by(double seconds, Vec3 control_1, Vec3 control_2, Vec3 end) {
    return {.type = ActionType::bezier_by, .duration = seconds, .points = {control_1, control_2, end}};
}

Action action::rotate_to(double seconds, Quat orientation) {
    return {ActionType::rotate_to, seconds, {orientation.x, orientation.y, orientation.z, orientation.w}};
}

Action action::rotate_by(double seconds, Vec3 axis, float degrees) {
    return {.type = ActionType::rotate_by, .duration = seconds, .axis = axis, .degrees = degrees};
}

Action action::emit(std::string event, JsonText data) {
    return {.type = ActionType::emit, .name = std::move(event), .data = std::move(data)};
}

Action action::sequence(std::vector<Action> actions) {
    return {.type = ActionType::sequence, .actions = std::move(actions)};
}

Action action::spawn(std::vector<Action> actions) { return {.type = ActionType::spawn, .actions = std::move(actions)}; }

Action action::repeat(std::uint32_t times, Action action) {
    return around({.type = ActionType::repeat, .times = times}, std::move(action));
}

Action action::repeat_forever(Action action) { return around({ActionType::repeat_forever}, std::move(action)); }

Action action::speed(double factor, Action action) {
    return around({.type = ActionType::speed, .factor = factor}, std::move(action));
}

Action action::ease(Curve curve, Action action) {
    return around({.type = ActionType::ease, .curve = curve}, std::move(action));
}

}  // namespace diorama
