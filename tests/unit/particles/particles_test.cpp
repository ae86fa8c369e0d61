#include <algorithm>
#include <catch2/catch.hpp>
#include <diorama/particles.hpp>
#include <glm/geometric.hpp>
#include <random>

namespace diorama {
namespace {

const Mat4 at_origin{1};

std::vector<Particle> particles_at(const Emitter& emitter, double clock, const Mat4& frame = at_origin) {
    ParticleSystem system{emitter};
    system.advance_to(clock, frame);
    return system.particles();
}

Emitter lively(EmitterMode mode) {
    return {.mode = mode,
            .seed = 7,
            .max_particles = 200,
            .rate = 130,
            .lifespan = {1, 0.75},
            .offset = {Vec3{0}, Vec3{1}},
            .start_color = {Color{0.5}, Color{0.7}},
            .direction = {Vec3{0, 1, 0}, Vec3{1}},
            .speed = {3, 1},
            .gravity = {0, -9, 0},
            .radial_acceleration = {1, 2},
            .tangential_acceleration = {2, 1},
            .angle = {0, 180},
            .degrees_per_second = {90, 30},
            .end_radius = {3, 1}};
}

/// One particle, born at 0, which lives for two seconds.
Emitter single() { return {.max_particles = 1, .lifespan = {2}}; }

/// The generator, written from docs/particles.md.
double documented_draw(std::uint64_t seed, std::uint64_t particle, std::uint64_t draw) {
    const auto mix = [](std::uint64_t z) {
        z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9U;
        z = (z ^ z >> 27U) * 0x94D049BB133111EBU;
        return z ^ z >> 31U;
    };
    const std::uint64_t g = 0x9E3779B97F4A7C15U;
    const std::uint64_t key = mix(mix(seed + g) + particle * g);
    return static_cast<double>(mix(key + (draw + 1) * g) >> 40U) / (1U << 23U) - 1;
}

}  // namespace

TEST_CASE("particles are born at the rate and die at their lifespan") {
    ParticleSystem system{Emitter{}};
    system.advance_to(-1, at_origin);
    CHECK(system.live_count() == 0);
    system.advance_to(0.5, at_origin);
    CHECK(system.live_count() == 51);
    for (int step = 60; step < 200; ++step) {
        system.advance_to(step / 60.0, at_origin);
        REQUIRE(system.live_count() == 100);
    }
    system.advance_to(10, at_origin);
    CHECK(system.particles().front().number == 901);
    CHECK(system.particles().back().number == 1000);
}

TEST_CASE("a lifespan is cut short so that there are never more than max_particles") {
    const float rate = GENERATE(100.F, 1e7F);
    const auto particles = particles_at({.max_particles = 10, .rate = rate, .lifespan = {5}}, 3);
    REQUIRE(particles.size() == 10);
    CHECK(particles.back().number == static_cast<std::uint64_t>(3.0 * rate));
}

TEST_CASE("an emitter with a duration finishes when its last particle dies") {
    ParticleSystem system{{.rate = 100, .duration = 0.1F}};
    system.advance_to(1, at_origin);
    CHECK(system.particles().back().number == 9);
    CHECK_FALSE(system.finished());
    system.advance_to(1.1, at_origin);
    CHECK(system.finished());
}

TEST_CASE("colour and size and spin move linearly over the lifespan") {
    Emitter emitter = single();
    emitter.start_color = {{1, 0, 0, 1}};
    emitter.end_color = {{0, 0, 1, 0}};
    emitter.start_size = {4};
    emitter.end_size = {0};
    emitter.end_spin = {360};
    emitter.speed = {0};
    CHECK(particles_at(emitter, 0.5) == std::vector<Particle>{{0, Vec3{0}, {0.75, 0, 0.25, 0.75}, 3, 90}});
}

TEST_CASE("gravity adds to the velocity at each step") {
    Emitter emitter = single();
    emitter.direction = {{5, 0, 0}};
    emitter.speed = {2};
    emitter.gravity = {0, -10, 0};
    const Vec3 position = particles_at(emitter, 1).at(0).position;
    CHECK(position.x == Approx(2));
    CHECK(position.y == Approx(-10.0 * (60 * 61) / 2 / 3600));
}

TEST_CASE("radial acceleration points away from the birth origin and tangential across it") {
    Emitter emitter = single();
    emitter.offset = {{1, 0, 0}};
    emitter.speed = {0};
    emitter.radial_acceleration = {3600};
    emitter.tangential_acceleration = {7200};
    Mat4 frame{1};
    frame[3] = {0, 50, 0, 1};
    CHECK(glm::distance(particles_at(emitter, 1.0 / 60, frame).at(0).position, Vec3{2, 52, 0}) < 1e-4);
}

TEST_CASE("in radius mode a particle orbits while its radius changes") {
    Emitter emitter = single();
    emitter.mode = EmitterMode::radius;
    emitter.angle = {30};
    emitter.degrees_per_second = {60};
    emitter.start_radius = {4};
    emitter.end_radius = {0};
    CHECK(glm::distance(particles_at(emitter, 1).at(0).position, Vec3{0, 2, 0}) < 1e-5);
}

TEST_CASE("the birth frame turns and scales the launch but not gravity") {
    Emitter emitter = single();
    emitter.gravity = {0, -3600, 0};
    emitter.speed = {60};
    const Mat4 turned_and_doubled{{0, 2, 0, 0}, {-2, 0, 0, 0}, {0, 0, 2, 0}, {0, 0, 9, 1}};
    CHECK(glm::distance(particles_at(emitter, 1.0 / 60, turned_and_doubled).at(0).position, Vec3{-2, -1, 9}) < 1e-5);
}

TEST_CASE("the generator is the documented one") {
    const Emitter emitter{.seed = 42, .offset = {Vec3{0}, Vec3{1}}, .start_spin = {0, 1}, .speed = {0}};
    const auto particles = particles_at(emitter, 5);
    for (const Particle& particle : particles) {
        for (int axis = 0; axis < 3; ++axis) {
            REQUIRE(particle.position[axis] == documented_draw(42, particle.number, 1 + axis));
        }
    }
    CHECK(particles.back().spin == documented_draw(42, 500, 14));
}

TEST_CASE("the draws spread evenly and differ by seed") {
    Emitter emitter{.max_particles = 4000, .lifespan = {0.1F}, .offset = {Vec3{0}, Vec3{1}}, .speed = {0}};
    const auto particles = particles_at(emitter, 0.1);
    for (const float low : {-1.F, -0.5F, 0.F, 0.5F}) {
        const auto inside = [low](const Particle& one) { return one.position.x >= low && one.position.x < low + 0.5F; };
        CHECK(std::ranges::count_if(particles, inside) == Approx(1000).margin(100));
    }
    emitter.seed = 1;
    CHECK(particles_at(emitter, 0.1) != particles);
}

TEST_CASE("the particles are the same however the clock got there") {
    const Emitter emitter = lively(GENERATE(EmitterMode::gravity, EmitterMode::radius));
    std::mt19937 random{1};
    ParticleSystem wanderer{emitter};
    double clock = 0;
    for (int move = 0; move < 80; ++move) {
        const double stride = static_cast<double>(random() % 1000) / 1000;
        const auto kind = random() % 8;
        clock += kind == 0 ? -stride : kind == 1 ? 9 * stride : stride / 4;
        if (random() % 4 == 0) wanderer.advance_to(clock + 3 * stride, at_origin, random() % 3000);
        wanderer.advance_to(clock, at_origin);
        CAPTURE(move, clock);
        REQUIRE(wanderer.particles() == particles_at(emitter, clock));
    }
    ParticleSystem walker{emitter};
    for (int tenths = 0; tenths < 10 * clock; ++tenths) walker.advance_to(tenths / 10.0, at_origin);
    walker.advance_to(clock, at_origin);
    CHECK(walker.particles() == wanderer.particles());
    CHECK(walker.live_count() > 100);
}

TEST_CASE("a leap replays one lifespan and a budget spreads it over calls") {
    const double clock = GENERATE(1e9, 1e300);
    ParticleSystem system{Emitter{}};
    std::size_t total = 0;
    while (const std::size_t spent = system.advance_to(clock, at_origin, 500)) {
        REQUIRE(spent < 500 + 100);
        total += spent;
    }
    CHECK(total < 6200);
    CHECK(system.particles() == particles_at({}, clock));
    CHECK(system.live_count() > 90);
}

TEST_CASE("an emitter that cannot emit has no particles") {
    const Emitter emitter = GENERATE(Emitter{.max_particles = 0}, Emitter{.rate = 0}, Emitter{.rate = NAN},
                                     Emitter{.duration = 0}, Emitter{.lifespan = {0}}, Emitter{.lifespan = {-1}});
    ParticleSystem system{emitter};
    system.advance_to(5, at_origin);
    CHECK(system.particles().empty());
    CHECK(system.finished());
}

}  // namespace diorama
