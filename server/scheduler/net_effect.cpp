#include "server/scheduler/net_effect.hpp"

#include <cmath>
#include <glm/ext/quaternion_geometric.hpp>
#include <glm/ext/quaternion_trigonometric.hpp>
#include <glm/trigonometric.hpp>

namespace diorama::server {
namespace {

glm::dquat power(const glm::dquat& turn, double times) {
    const glm::dvec3 axis{turn.x, turn.y, turn.z};
    const double sine = glm::length(axis);
    if (sine == 0) return turn;
    return glm::angleAxis(2 * std::atan2(sine, turn.w) * times, axis / sine);
}

}  // namespace

glm::dquat target_orientation(const Action& rotate_to) {
    const auto& value = rotate_to.value;
    return {value[3], value[0], value[1], value[2]};
}

glm::dquat turn_of(const Action& rotate_by, double progress) {
    const glm::dvec3 axis{rotate_by.axis.value_or(Vec3{0, 0, 1})};
    return glm::angleAxis(glm::radians(progress * rotate_by.degrees.value_or(0)), glm::normalize(axis));
}

NetEffect NetEffect::of_leaf(const Action& leaf) {
    const TypeInfo& type = info(type_of(leaf));
    NetEffect effect{.touched = type.changes, .absolute = type.absolute ? type.changes : Channels{0}};
    const auto& value = leaf.value;
    switch (type_of(leaf)) {
        case ActionType::move_by:
        case ActionType::jump_by: effect.position = {value[0], value[1], value[2]}; break;
        case ActionType::bezier_by: effect.position = leaf.points.back(); break;
        case ActionType::rotate_by: effect.orientation = turn_of(leaf, 1); break;
        case ActionType::scale_by: effect.scale = {value[0], value[1], value[2]}; break;
        case ActionType::skew_by: effect.skew = {value[0], value[1]}; break;
        case ActionType::rotate_2d_by: effect.rotation_2d = {value[0], value[1]}; break;
        default: effect.opaque = effect.touched & ~effect.absolute;
    }
    return effect;
}

void NetEffect::then(const NetEffect& next) {
    touched |= next.touched;
    absolute |= next.absolute;
    opaque |= next.opaque;
    position += next.position;
    orientation *= next.orientation;
    scale *= next.scale;
    skew += next.skew;
    rotation_2d += next.rotation_2d;
}

void NetEffect::beside(const NetEffect& other) {
    // Moves add up. Any other two writers of one channel overwrite each other.
    const Channels contested = touched & other.touched & ~(summed() & other.summed() & channel::position);
    then(other);
    opaque |= contested;
    absolute &= ~contested;
}

NetEffect NetEffect::repeated(double times) const {
    NetEffect effect = *this;
    effect.position *= times;
    effect.orientation = power(orientation, times);
    effect.scale = glm::pow(scale, glm::dvec3{times});
    effect.skew *= times;
    effect.rotation_2d *= times;
    return effect;
}

}  // namespace diorama::server
