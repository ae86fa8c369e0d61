/// The particle simulation, shared by the server and its clients. docs/particles.md specifies it.
///
///     ParticleSystem sparks{emitter};
///     sparks.advance_to(emitter.clock(scene_time), birth_frame(emitter, node));
///     for (const Particle& particle : sparks.particles()) draw(particle);
///
/// The particles depend only on the emitter and the clock, however the clock got there. The one exception is where a
/// moving emitter was at each birth: that is taken from the call in which the particle is born.
#pragma once

#include <diorama/entity.hpp>
#include <diorama/tree.hpp>
#include <memory>
#include <vector>

namespace diorama {

struct Particle {
    std::uint64_t number = 0;  ///< Counts births from 0.
    Vec3 position{0};          ///< In the emitter's `space`.
    Color color{1};
    float size = 0;
    float spin = 0;

    bool operator==(const Particle&) const = default;
};

/// The matrix from the space of the emitter's node to the space where its particles stay.
Mat4 birth_frame(const Emitter& emitter, const Node& node);

class ParticleSystem {
public:
    static constexpr double step_s = 1.0 / 60;

    explicit ParticleSystem(const Emitter& emitter);
    ParticleSystem(ParticleSystem&&) noexcept;
    ParticleSystem& operator=(ParticleSystem&&) noexcept;
    ~ParticleSystem();

    /// Simulates up to the last whole step at or before `clock`. A leap, or a step back, replays at most one lifespan.
    /// It stops early once it has spent `budget` particle steps, and a later call goes on. Returns the steps spent.
    std::size_t advance_to(double clock, const Mat4& birth_frame, std::size_t budget = SIZE_MAX);

    /// The live particles, oldest first.
    [[nodiscard]] std::vector<Particle> particles() const;
    [[nodiscard]] std::size_t live_count() const;
    /// True once the emitter's duration is over and its last particle has died.
    [[nodiscard]] bool finished() const;

private:
    class Simulation;
    std::unique_ptr<Simulation> simulation_;
};

}  // namespace diorama
