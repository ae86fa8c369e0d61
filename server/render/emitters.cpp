#include "server/render/emitters.hpp"

#include "protocol/model/world_values.hpp"
#include "protocol/particles/emission.hpp"
#include "server/render/viewpoint.hpp"

namespace diorama::server::drawing {
namespace {

Mat4 world_from_particles(ParticleSpace space, const protocol::SceneState& state, protocol::Slot slot) {
    if (space == ParticleSpace::world) return Mat4{1};
    return protocol::world_matrix(state, space == ParticleSpace::local ? slot : state.parents[slot]);
}

}  // namespace

void EmitterSet::attach(EntityId id, protocol::Slot slot, const Emitter& emitter) {
    Source& source = sources_[{id, slot}];
    if (!protocol::has_same_particles(source.emitter, emitter)) source.system.reset();
    source.emitter = emitter;
    source.attached = true;
}

void EmitterSet::detach(EntityId id, protocol::Slot slot) {
    if (const auto source = sources_.find({id, slot}); source != sources_.end()) source->second.attached = false;
}

void EmitterSet::sweep() {
    std::erase_if(sources_, [](const auto& entry) { return !entry.second.attached; });
}

std::vector<Particle> EmitterSet::particles_at(double scene_time, protocol::Scene& scene,
                                               const std::function<bool(protocol::Slot)>& shown) {
    std::vector<Particle> all;
    std::size_t room = limits::particles_per_frame;
    std::size_t steps = limits::particle_steps_per_frame;
    for (auto& [key, source] : sources_) {
        const protocol::Slot slot = key.second;
        const Emitter& emitter = source.emitter;
        if (!shown(slot) || emitter.max_particles > room) {
            source.system.reset();
            continue;
        }
        room -= emitter.max_particles;
        if (!source.system) source.system.emplace(emitter);
        const Mat4 frame = birth_frame(emitter, Node{scene, slot});
        steps -= std::min(steps, source.system->advance_to(emitter.clock(scene_time), frame, steps));

        const Mat4 to_world = world_from_particles(emitter.space, scene.state(), slot);
        for (Particle particle : source.system->particles()) {
            particle.position = to_world * glm::vec4{particle.position, 1};
            if (within_reach(particle.position) && within_reach({particle.size, particle.spin, 0})) {
                all.push_back(particle);
            }
        }
    }
    return all;
}

}  // namespace diorama::server::drawing
