#include "protocol/particles/emission.hpp"

#include <algorithm>
#include <cmath>
#include <diorama/limits.hpp>
#include <diorama/particles.hpp>

namespace diorama::protocol {
namespace {

constexpr double steps_per_second = 1 / ParticleSystem::step_s;
/// A count this near a whole number has reached it, so that rounding moves no step and no birth.
constexpr double nearly = 1e-6;
/// Steps and particle numbers stay below this, where a double still counts exactly.
constexpr double largest_count = 0x1p52;

double time_of(ParticleStep step) { return static_cast<double>(step) / steps_per_second; }

}  // namespace

Emission::Emission(const Emitter& emitter) {
    const double most = std::min<double>(emitter.max_particles, limits::particles_per_emitter);
    const double rate = emitter.rate ? *emitter.rate : most / emitter.lifespan.base;
    const double life = double{emitter.lifespan.base} + std::abs(emitter.lifespan.variance);
    const double duration = emitter.duration.value_or(INFINITY);
    const bool emits = most > 0 && rate > 0 && life > 0 && duration > 0;  // False for a NaN too.
    if (!emits) return;

    rate_ = std::min(rate, limits::particle_rate_hz);
    // A particle is dead by the time its place in the ring is needed again.
    longest_life_ = std::min({life, most / rate_, limits::particle_lifespan_s});
    capacity_ = static_cast<std::size_t>(std::min(most, std::ceil(longest_life_ * rate_) + 1));
    // The duration is a float: 0.1 s at 100 a second is 10 particles, though the float is a little over 0.1.
    total_ = static_cast<std::uint64_t>(std::min(std::ceil(duration * rate_ * (1 - 0x1p-23)), 2 * largest_count));
}

ParticleStep Emission::step_at(double clock) const {
    const double step = std::floor(clock * steps_per_second + nearly);
    if (!(step >= 0)) return -1;
    return static_cast<ParticleStep>(std::min(step, largest_count / std::max(1.0, rate_ / steps_per_second)));
}

std::uint64_t Emission::born_by(ParticleStep step) const { return step < 0 ? 0 : born_by_time(time_of(step)); }

std::uint64_t Emission::oldest_at(ParticleStep step) const {
    if (step < 0) return 0;
    const std::uint64_t born = born_by(step);
    const std::uint64_t overwritten = born - std::min<std::uint64_t>(born, capacity_);
    return std::clamp(born_by_time(time_of(step) - longest_life_), overwritten, born);
}

double Emission::age(std::uint64_t particle, ParticleStep step) const {
    return std::max(0.0, time_of(step) - static_cast<double>(particle) / rate_);
}

ParticleStep Emission::life_steps() const { return static_cast<ParticleStep>(longest_life_ * steps_per_second) + 2; }

std::uint64_t Emission::born_by_time(double time) const {
    if (time < -nearly / steps_per_second) return 0;
    return std::min(total_, static_cast<std::uint64_t>(std::max(0.0, time * rate_ + nearly)) + 1);
}

bool has_same_particles(Emitter left, const Emitter& right) {
    left.started_at = right.started_at;
    left.paused_at = right.paused_at;
    return left == right;
}

}  // namespace diorama::protocol
