#include <algorithm>
#include <cmath>
#include <diorama/particles.hpp>
#include <glm/common.hpp>
#include <glm/matrix.hpp>
#include <variant>

#include "protocol/particles/emission.hpp"
#include "protocol/particles/motion.hpp"

namespace diorama {

using protocol::Draw;
using protocol::ParticleStep;

/// A ring: particle n has place n % capacity. Its colour, size and spin follow from n and its age, so are not kept.
class ParticleSystem::Simulation {
public:
    explicit Simulation(const Emitter& emitter)
        : emitter_{emitter},
          emission_{emitter},
          motion_{motion_for(emitter, emission_.capacity())},
          origins_(emission_.capacity()),
          lifespans_(emission_.capacity()) {}

    std::size_t advance_to(double clock, const Mat4& frame, std::size_t budget) {
        const ParticleStep target = emission_.step_at(clock);
        if (target < whole_from_ || target < step_ || target - step_ > emission_.life_steps()) restart_before(target);
        std::size_t spent = 0;
        while (step_ < target && spent < budget) {
            std::visit([&](auto& motion) { step(motion, frame); }, motion_);
            spent += std::max<std::size_t>(1, end_ - first_);
        }
        return spent;
    }

    void for_each_live(auto&& visit) const {
        for (std::uint64_t number = first_; number < end_; ++number) {
            const double age = emission_.age(number, step_);
            if (age < lifespans_[place_of(number)]) visit(number, age);
        }
    }

    [[nodiscard]] Particle particle(std::uint64_t number, double age) const {
        const std::size_t at = place_of(number);
        const protocol::Draws draw{emitter_.seed, number};
        const auto progress = static_cast<float>(age / lifespans_[at]);
        const auto between = [&](const auto& start, const auto& end) { return start + (end - start) * progress; };
        const auto color = [&](const Varied<Color>& color, Draw first) {
            return glm::clamp(draw(color, first), 0.F, 1.F);
        };
        const auto size = [&](const Varied<float>& size, Draw first) { return std::max(draw(size, first), 0.F); };
        return {number, origins_[at] + std::visit([&](const auto& motion) { return motion.position(at); }, motion_),
                between(color(emitter_.start_color, Draw::start_color), color(emitter_.end_color, Draw::end_color)),
                between(size(emitter_.start_size, Draw::start_size), size(emitter_.end_size, Draw::end_size)),
                between(draw(emitter_.start_spin, Draw::start_spin), draw(emitter_.end_spin, Draw::end_spin))};
    }

    [[nodiscard]] bool all_born() const { return emission_.all_born_by(step_); }
    [[nodiscard]] bool is_whole() const { return step_ >= whole_from_; }

private:
    using Motion = std::variant<protocol::GravityMotion, protocol::RadiusMotion>;

    static Motion motion_for(const Emitter& emitter, std::size_t capacity) {
        if (emitter.mode == EmitterMode::radius) return protocol::RadiusMotion{capacity};
        return protocol::GravityMotion{emitter, capacity};
    }

    [[nodiscard]] std::size_t place_of(std::uint64_t number) const { return number % emission_.capacity(); }

    /// Goes to an empty ring, early enough that every particle alive at `target` is yet to be born.
    void restart_before(ParticleStep target) {
        step_ = std::max<ParticleStep>(-1, target - emission_.life_steps());
        whole_from_ = step_ < 0 ? step_ : target;
        first_ = end_ = emission_.born_by(step_);
    }

    void step(auto& motion, const Mat4& frame) {
        ++step_;
        first_ = std::max(first_, emission_.oldest_at(step_));
        if (first_ < end_) {
            const std::size_t start = place_of(first_);
            const std::size_t unwrapped_end = start + (end_ - first_);
            const std::size_t capacity = emission_.capacity();
            motion.advance(start, std::min(unwrapped_end, capacity), step_s);
            if (unwrapped_end > capacity) motion.advance(0, unwrapped_end - capacity, step_s);
        }
        const std::uint64_t born = emission_.born_by(step_);
        for (end_ = std::max(end_, first_); end_ < born; ++end_) bear(motion, end_, frame);
    }

    void bear(auto& motion, std::uint64_t number, const Mat4& frame) {
        const std::size_t at = place_of(number);
        const protocol::Draws draw{emitter_.seed, number};
        const auto longest = static_cast<float>(emission_.longest_life());
        lifespans_[at] = std::clamp(draw(emitter_.lifespan, Draw::lifespan), 0.F, longest);
        origins_[at] = frame[3];
        motion.place(at, emitter_, {draw, glm::mat3{frame}, lifespans_[at]});
        // Its first step is the part of this one since its birth, so a fast stream does not come out in clumps.
        motion.advance(at, at + 1, emission_.age(number, step_));
    }

    Emitter emitter_;
    protocol::Emission emission_;
    Motion motion_;
    std::vector<Vec3> origins_;
    std::vector<float> lifespans_;

    ParticleStep step_ = -1;
    /// Before this step, the ring lacks particles that were born before the last restart.
    ParticleStep whole_from_ = -1;
    /// The numbers of the particles in the ring. Some may have died early.
    std::uint64_t first_ = 0;
    std::uint64_t end_ = 0;
};

Mat4 birth_frame(const Emitter& emitter, const Node& node) {
    if (emitter.space == ParticleSpace::local) return Mat4{1};
    const auto parent = node.parent();
    if (emitter.space == ParticleSpace::world || !parent) return node.world();
    const glm::dmat4 parent_world{parent->world()};
    if (const double volume = glm::determinant(parent_world); std::isnormal(volume)) {
        return Mat4{glm::inverse(parent_world) * glm::dmat4{node.world()}};
    }
    // A flattened parent hides the rest of the node's transform.
    Mat4 frame{1};
    frame[3] = {node.pose().position, 1};
    return frame;
}

ParticleSystem::ParticleSystem(const Emitter& emitter) : simulation_{std::make_unique<Simulation>(emitter)} {}
ParticleSystem::ParticleSystem(ParticleSystem&&) noexcept = default;
ParticleSystem& ParticleSystem::operator=(ParticleSystem&&) noexcept = default;
ParticleSystem::~ParticleSystem() = default;

std::size_t ParticleSystem::advance_to(double clock, const Mat4& birth_frame, std::size_t budget) {
    return simulation_->advance_to(clock, birth_frame, budget);
}

std::vector<Particle> ParticleSystem::particles() const {
    std::vector<Particle> live;
    simulation_->for_each_live(
        [&](std::uint64_t number, double age) { live.push_back(simulation_->particle(number, age)); });
    return live;
}

std::size_t ParticleSystem::live_count() const {
    std::size_t count = 0;
    simulation_->for_each_live([&](std::uint64_t /*number*/, double /*age*/) { ++count; });
    return count;
}

bool ParticleSystem::finished() const {
    return simulation_->all_born() && simulation_->is_whole() && live_count() == 0;
}

}  // namespace diorama
