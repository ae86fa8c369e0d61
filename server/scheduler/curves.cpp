#include "server/scheduler/curves.hpp"

#include <cmath>
#include <numbers>

namespace diorama::server {
namespace {

using std::numbers::pi;

constexpr double default_rate = 2;
constexpr double default_period = 0.3;
constexpr double back_overshoot = 1.70158;

// Curve lists each family's three forms together.
enum class Family : std::uint8_t { power, sine, exponential, elastic, back, bounce };
enum class Form : std::uint8_t { in, out, in_out };

Family family_of(Curve curve) { return static_cast<Family>(raw(curve) / 3); }
Form form_of(Curve curve) { return static_cast<Form>(raw(curve) % 3); }

double bounce(double x) {
    const auto arc = [x](double centre, double height) { return 7.5625 * std::pow(x - centre / 2.75, 2) + height; };
    if (x * 2.75 < 1) return arc(0, 0);
    if (x * 2.75 < 2) return arc(1.5, 0.75);
    if (x * 2.75 < 2.5) return arc(2.25, 0.9375);
    return arc(2.625, 0.984375);
}

/// The shape from which a family's three forms are made.
double rise(const Action& ease, double u) {
    const Curve curve = ease.curve.value_or(Curve::in);
    switch (family_of(curve)) {
        case Family::power: return std::pow(u, ease.rate.value_or(default_rate));
        case Family::sine: return 1 - std::cos(pi * u / 2);
        case Family::exponential: return std::exp2(10 * (u - 1));
        case Family::elastic:
            return std::exp2(10 * (u - 1)) * std::cos(2 * pi * (u - 1) / ease.period.value_or(default_period));
        case Family::back: {
            const double k = curve == Curve::back_in_out ? back_overshoot * 1.525 : back_overshoot;
            return u * u * ((k + 1) * u - k);
        }
        case Family::bounce: return 1 - bounce(1 - u);
    }
    return u;
}

}  // namespace

bool takes_rate(Curve curve) { return family_of(curve) == Family::power; }
bool takes_period(Curve curve) { return family_of(curve) == Family::elastic; }

double eased(const Action& ease, double progress) {
    if (progress == 0 || progress == 1) return progress;
    const Curve curve = ease.curve.value_or(Curve::in);
    // cocos2d's two exceptions to the pattern.
    if (curve == Curve::out) return std::pow(progress, 1 / ease.rate.value_or(default_rate));
    if (curve == Curve::exponential_in) return rise(ease, progress) - 0.001;

    if (form_of(curve) == Form::in) return rise(ease, progress);
    if (form_of(curve) == Form::out) return 1 - rise(ease, 1 - progress);
    return progress < 0.5 ? rise(ease, 2 * progress) / 2 : 1 - rise(ease, 2 - 2 * progress) / 2;
}

}  // namespace diorama::server
