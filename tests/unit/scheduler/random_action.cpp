#include "tests/unit/scheduler/random_action.hpp"

#include <array>

namespace diorama::server {

using namespace action;

Action RandomActions::next() {
    using enum Property;
    Action action = tree(4, {position, orientation, scale, skew, rotation_2d, alpha, tint, visible});
    return below(3) == 0 ? repeat_forever(sequence({std::move(action), delay(0.1)})) : action;
}

Action RandomActions::tree(int depth, const Properties& properties) {
    constexpr unsigned curves = raw(Curve::bounce_in_out) + 1;
    constexpr unsigned rising_curves = raw(Curve::elastic_in);
    switch (depth == 0 ? below(2) : below(8)) {
        case 0: return leaf(properties[below(properties.size())]);
        case 1: return ease(static_cast<Curve>(below(curves)), leaf(properties[below(properties.size())]));
        case 2: return spawn(depth, properties);
        case 3: {
            const unsigned times = 1 + below(7);
            return speed(times, repeat(times, tree(depth - 1, properties)));
        }
        case 4: {
            const double factor = number(0.5, 3);
            return speed(factor, tree(depth - 1, properties));
        }
        case 5: {
            const auto curve = static_cast<Curve>(below(cut_proof_ ? rising_curves : curves));
            return ease(curve, tree(depth - 1, properties));
        }
        default: return sequence({tree(depth - 1, properties), emit("step"), tree(depth - 1, properties)});
    }
}

Action RandomActions::spawn(int depth, const Properties& properties) {
    if (!cut_proof_) return action::spawn({tree(depth - 1, properties), tree(depth - 1, properties)});
    std::array<Properties, 2> shares;
    for (const Property property : properties) shares[below(2)].push_back(property);
    const auto child = [&](const Properties& share) { return share.empty() ? delay(0.3) : tree(depth - 1, share); };
    return action::spawn({child(shares[0]), child(shares[1])});
}

Action RandomActions::leaf(Property property) {
    const double seconds = below(8) == 0 ? 0 : number(0.05, 0.6);
    const bool to = below(2) == 0;
    const Vec3 value = vector(-1, 1);
    switch (property) {
        case Property::position:
            if (below(2) == 0) return to ? move_to(seconds, value) : move_by(seconds, value);
            return to ? jump_by(seconds, value, 1, 2) : bezier_by(seconds, Vec3{1}, -value, value);
        case Property::orientation:
            return to ? rotate_to(seconds, {0.5, value}) : rotate_by(seconds, value, 400 * value.x);
        case Property::scale: return to ? scale_to(seconds, value) : scale_by(seconds, 1.F + value / 100.F);
        case Property::skew: return to ? skew_to(seconds, value) : skew_by(seconds, value);
        case Property::rotation_2d: return to ? rotate_2d_to(seconds, 50.F * value) : rotate_2d_by(seconds, value);
        case Property::alpha: return to ? fade_to(seconds, std::abs(value.x)) : fade_by(seconds, value.x);
        case Property::tint: return to ? tint_to(seconds, glm::abs(value)) : tint_by(seconds, value);
        default: return to ? show() : hide();
    }
}

}  // namespace diorama::server
