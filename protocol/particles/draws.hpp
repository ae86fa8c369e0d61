// The random numbers of one particle. docs/particles.md specifies them, so that any client can repeat them.
#pragma once

#include <diorama/entity.hpp>

namespace diorama::protocol {

/// The number of each quantity's first draw. A vector takes one for each component. These never change.
enum class Draw : std::uint8_t {
    lifespan = 0,
    offset = 1,
    start_color = 4,
    end_color = 8,
    start_size = 12,
    end_size = 13,
    start_spin = 14,
    end_spin = 15,
    direction = 16,
    speed = 19,
    radial_acceleration = 20,
    tangential_acceleration = 21,
    angle = 22,
    degrees_per_second = 23,
    start_radius = 24,
    end_radius = 25,
};

/// It counts and hashes, with no running state, so any particle's numbers can be had at any time.
class Draws {
public:
    Draws(std::uint32_t seed, std::uint64_t particle) : key_{mix(mix(seed + gamma) + particle * gamma)} {}

    float operator()(const Varied<float>& quantity, Draw draw) const {
        return quantity.base + quantity.variance * uniform(raw(draw));
    }

    template <class Vector>
    Vector operator()(const Varied<Vector>& quantity, Draw first) const {
        Vector result = quantity.base;
        for (int component = 0; component < Vector::length(); ++component) {
            result[component] += quantity.variance[component] * uniform(raw(first) + component);
        }
        return result;
    }

private:
    // The increment and the finaliser of SplitMix64.
    static constexpr std::uint64_t gamma = 0x9E3779B97F4A7C15;
    static constexpr std::uint64_t mix(std::uint64_t bits) {
        bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
        return bits ^ (bits >> 31U);
    }

    /// In [-1, 1), and exact in a float.
    [[nodiscard]] float uniform(std::uint64_t draw) const {
        return static_cast<float>(static_cast<std::int32_t>(mix(key_ + (draw + 1) * gamma) >> 40U)) * 0x1p-23F - 1;
    }

    std::uint64_t key_;
};

}  // namespace diorama::protocol
