// The cost of whole ticks of a real Authority, world transforms included, in CPU time on one core.
#include <glm/geometric.hpp>

#include "server/owner/authority.hpp"
#include "tests/bench/harness/harness.hpp"

namespace diorama::bench {
namespace {

using server::Authority;

constexpr std::size_t crowd = 100'000;
constexpr std::size_t large_scene = 1'000'000;
constexpr double dt = 1.0 / 60;
constexpr int samples = 120;

std::vector<NodeId> populate(Authority& scene, std::size_t count) {
    scene.start(Authority::Keeping::nothing);
    auto nodes = scene.apply({op::CreateMany{.positions = std::vector(count, Vec3{0})}}).value().created;
    scene.tick(0);
    return nodes;
}

/// The median over `samples` runs of `ticks` ticks each.
double tick_seconds(Authority& scene, int ticks = 1) {
    std::vector<double> seconds(samples);
    for (double& sample : seconds) {
        sample = cpu_seconds([&] {
            for (int tick = 0; tick < ticks; ++tick) {
                scene.tick(dt);
                // A tick leaves this to whoever next reads a world value.
                scene.scene().update_worlds();
            }
        });
    }
    return median(std::move(seconds)) / ticks;
}

Vec3 velocity_of(std::size_t index) { return {1 + static_cast<float>(index % 1000) / 100, -1, 0.5}; }

/// `action_at` makes an action that moves at a given velocity.
double moves_ms(Action (*action_at)(Vec3)) {
    Authority scene;
    const auto nodes = populate(scene, crowd);
    Batch batch;
    for (std::size_t index = 0; index < crowd; ++index) {
        batch.emplace_back(op::RunAction{nodes[index], action_at(velocity_of(index))});
    }
    scene.apply(batch).value();
    const double seconds = tick_seconds(scene);

    const auto elapsed = static_cast<float>(scene.clock().time);
    for (std::size_t index = 0; index < crowd; ++index) {
        const Vec3 position = Tree{scene.scene(), {}}.find(nodes[index])->world_position();
        check(glm::distance(position, velocity_of(index) * elapsed) < 1e-4, "every node is where its action puts it");
    }
    return seconds * 1e3;
}

double particles_ms() {
    Authority scene;
    const Emitter emitter{.max_particles = crowd,
                          .direction = {Vec3{0, 1, 0}, Vec3{1}},
                          .gravity = {0, -9.81, 0},
                          .radial_acceleration = {1, 1},
                          .tangential_acceleration = {1, 1}};
    const NodeId node = populate(scene, 1).front();
    const EntityId id = scene.apply({op::Attach{node, {.data = emitter}}}).value().entities.front();
    scene.tick(emitter.lifespan.base);
    const double seconds = tick_seconds(scene);

    ParticleSystem joiner{emitter};
    joiner.advance_to(scene.clock().time, Mat4{1});
    const ParticleSystem* system = scene.scheduler().particles(id);
    check(system && system->live_count() == crowd, "all the particles are alive");
    check(system->particles() == joiner.particles(), "a late joiner gets the same particles");
    return seconds * 1e3;
}

void measure_large_scene(Report& report) {
    constexpr int ticks = 100;
    Authority scene;
    const NodeId node = populate(scene, large_scene).back();
    const Revision before = scene.revision();
    report.add("idle_us", tick_seconds(scene, ticks) * 1e6, at_most(10), "1,000,000 still nodes");
    check(scene.revision() == before, "an idle tick changes nothing");

    scene.apply({op::RunAction{node, action::move_by(1000, {1000, 0, 0})}}).value();
    report.add("one_action_us", tick_seconds(scene, ticks) * 1e6, at_most(10), "one of those nodes moving");
    const float travelled = Tree{scene.scene(), {}}.find(node)->world_position().x;
    check(std::abs(travelled - samples * ticks * dt) < 1e-3, "the one node has moved");
}

Action lone_move(Vec3 velocity) { return action::move_by(8, velocity * 8.F); }

Action looping_moves(Vec3 velocity) {
    const Action half = action::move_by(0.5, velocity / 2.F);
    return action::repeat_forever(action::sequence({half, half}));
}

}  // namespace
}  // namespace diorama::bench

int main(int argc, char** argv) {
    using namespace diorama::bench;
    Report report{argc, argv};
    report.add("actions_ms", moves_ms(lone_move), at_most(4), "100,000 nodes, each with its own move_by");
    report.add("looping_actions_ms", moves_ms(looping_moves), {}, "the same, each repeating a sequence of two");
    report.add("particles_ms", particles_ms(), at_most(4), "100,000 live, with radial and tangential acceleration");
    measure_large_scene(report);
    report.print();
}
