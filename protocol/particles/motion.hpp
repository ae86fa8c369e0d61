// How particles move, in columns. A place is an index into them, and a position is relative to the birth origin.
#pragma once

#include <glm/mat3x3.hpp>
#include <vector>

#include "protocol/particles/draws.hpp"

namespace diorama::protocol {

/// What a particle is born with.
struct Birth {
    Draws draws;
    /// The emitter's axes, in the space where its particles stay.
    glm::mat3 axes;
    float lifespan = 0;
};

class GravityMotion {
public:
    GravityMotion(const Emitter& emitter, std::size_t capacity);

    void place(std::size_t at, const Emitter& emitter, const Birth& birth);
    /// Advances the places from `first` up to `end`.
    void advance(std::size_t first, std::size_t end, double seconds);
    [[nodiscard]] Vec3 position(std::size_t at) const { return positions_[at]; }

private:
    Vec3 gravity_;
    std::vector<Vec3> positions_;
    std::vector<Vec3> velocities_;
    /// Radial and tangential. Empty if the emitter has neither.
    std::vector<Vec2> accelerations_;
};

class RadiusMotion {
public:
    explicit RadiusMotion(std::size_t capacity);

    void place(std::size_t at, const Emitter& emitter, const Birth& birth);
    void advance(std::size_t first, std::size_t end, double seconds);
    [[nodiscard]] Vec3 position(std::size_t at) const;

private:
    struct Plane {
        Vec3 center{0};
        Vec3 x_axis{0};
        Vec3 y_axis{0};
    };

    /// Degrees and radius. Doubles, since the angle grows without bound.
    std::vector<glm::dvec2> polars_;
    std::vector<glm::dvec2> rates_;
    std::vector<Plane> planes_;
};

}  // namespace diorama::protocol
