#include "protocol/particles/motion.hpp"

#include <cmath>
#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>

namespace diorama::protocol {
namespace {

inline Vec3 unit_or_zero(const Vec3& vector) {
    const float square = glm::dot(vector, vector);
    return square > 0 ? vector * (1 / std::sqrt(square)) : Vec3{0};
}

bool has_own_acceleration(const Emitter& emitter) {
    return emitter.radial_acceleration != Varied<float>{} || emitter.tangential_acceleration != Varied<float>{};
}

}  // namespace

GravityMotion::GravityMotion(const Emitter& emitter, std::size_t capacity)
    : gravity_{emitter.gravity},
      positions_(capacity),
      velocities_(capacity),
      accelerations_(has_own_acceleration(emitter) ? capacity : 0) {}

void GravityMotion::place(std::size_t at, const Emitter& emitter, const Birth& birth) {
    const Draws& draw = birth.draws;
    const Vec3 direction = unit_or_zero(draw(emitter.direction, Draw::direction));
    positions_[at] = birth.axes * draw(emitter.offset, Draw::offset);
    velocities_[at] = birth.axes * (direction * draw(emitter.speed, Draw::speed));
    if (accelerations_.empty()) return;
    accelerations_[at] = {draw(emitter.radial_acceleration, Draw::radial_acceleration),
                          draw(emitter.tangential_acceleration, Draw::tangential_acceleration)};
}

void GravityMotion::advance(std::size_t first, std::size_t end, double seconds) {
    const auto dt = static_cast<float>(seconds);
    const Vec3 gravity = gravity_;
    for (std::size_t at = first; at < end; ++at) {
        Vec3 acceleration = gravity;
        if (!accelerations_.empty()) {
            const Vec3 outward = unit_or_zero(positions_[at]);
            acceleration += outward * accelerations_[at].x + Vec3{-outward.y, outward.x, 0} * accelerations_[at].y;
        }
        const Vec3 velocity = velocities_[at] + acceleration * dt;
        velocities_[at] = velocity;
        positions_[at] += velocity * dt;
    }
}

RadiusMotion::RadiusMotion(std::size_t capacity) : polars_(capacity), rates_(capacity), planes_(capacity) {}

void RadiusMotion::place(std::size_t at, const Emitter& emitter, const Birth& birth) {
    const Draws& draw = birth.draws;
    const double start_radius = draw(emitter.start_radius, Draw::start_radius);
    const double growth = draw(emitter.end_radius, Draw::end_radius) - start_radius;
    polars_[at] = {draw(emitter.angle, Draw::angle), start_radius};
    rates_[at] = {draw(emitter.degrees_per_second, Draw::degrees_per_second),
                  birth.lifespan > 0 ? growth / birth.lifespan : 0};
    planes_[at] = {birth.axes * draw(emitter.offset, Draw::offset), birth.axes[0], birth.axes[1]};
}

void RadiusMotion::advance(std::size_t first, std::size_t end, double seconds) {
    for (std::size_t at = first; at < end; ++at) polars_[at] += rates_[at] * seconds;
}

Vec3 RadiusMotion::position(std::size_t at) const {
    const double angle = glm::radians(polars_[at].x);
    const Vec2 point{polars_[at].y * std::cos(angle), polars_[at].y * std::sin(angle)};
    return planes_[at].center + planes_[at].x_axis * point.x + planes_[at].y_axis * point.y;
}

}  // namespace diorama::protocol
