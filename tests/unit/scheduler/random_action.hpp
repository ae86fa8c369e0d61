// Seeded random actions.
#pragma once

#include <diorama/animation.hpp>
#include <random>

namespace diorama::server {

class RandomActions {
public:
    /// With `cut_proof`, it avoids the two things that may depend on how time is cut into ticks: an ease that turns
    /// back around a composite, and children of a spawn that write one property.
    RandomActions(unsigned seed, bool cut_proof) : random_{seed}, cut_proof_{cut_proof} {}

    Action next();
    double number(double low, double high) { return low + (high - low) * static_cast<double>(random_()) * 0x1p-32; }
    unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }

private:
    enum class Property : std::uint8_t { position, orientation, scale, skew, rotation_2d, alpha, tint, visible };
    using Properties = std::vector<Property>;

    Action tree(int depth, const Properties& properties);
    Action spawn(int depth, const Properties& properties);
    Action leaf(Property property);
    Vec3 vector(double low, double high) { return {number(low, high), number(low, high), number(low, high)}; }

    std::mt19937 random_;
    bool cut_proof_;
};

}  // namespace diorama::server
