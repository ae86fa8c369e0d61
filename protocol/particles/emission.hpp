// When an emitter's particles are born, and how long they can live.
#pragma once

#include <diorama/entity.hpp>

namespace diorama::protocol {

/// The simulation's time, in whole steps from the emitter's start. Before that it is -1.
using ParticleStep = std::int64_t;

/// Particle n is born at n / rate. It is safe with any emitter, since a client takes the server's on trust.
class Emission {
public:
    explicit Emission(const Emitter& emitter);

    /// The last whole step at or before `clock`.
    [[nodiscard]] ParticleStep step_at(double clock) const;
    /// How many particles have been born by a step.
    [[nodiscard]] std::uint64_t born_by(ParticleStep step) const;
    /// No particle before this one is alive at a step. It is within capacity() of born_by().
    [[nodiscard]] std::uint64_t oldest_at(ParticleStep step) const;
    [[nodiscard]] double age(std::uint64_t particle, ParticleStep step) const;
    /// True once the last particle is too old to be alive.
    [[nodiscard]] bool is_over(double clock) const { return oldest_at(step_at(clock)) == total_; }
    [[nodiscard]] bool all_born_by(ParticleStep step) const { return born_by(step) == total_; }

    [[nodiscard]] double longest_life() const { return longest_life_; }
    /// More steps than any particle lives.
    [[nodiscard]] ParticleStep life_steps() const;
    [[nodiscard]] std::size_t capacity() const { return capacity_; }

private:
    [[nodiscard]] std::uint64_t born_by_time(double time) const;

    double rate_ = 1;
    double longest_life_ = 0;
    std::uint64_t total_ = 0;
    std::size_t capacity_ = 0;
};

/// Pausing and resuming change only how scene time maps to the emitter's clock.
bool has_same_particles(Emitter left, const Emitter& right);

}  // namespace diorama::protocol
