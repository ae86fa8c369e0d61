// Simulates the particles of a replica's emitters.
#pragma once

#include <diorama/particles.hpp>
#include <functional>
#include <map>

#include "protocol/model/scene.hpp"

namespace diorama::server::drawing {

class EmitterSet {
public:
    /// One that comes back unchanged but for its clock keeps its particles, unless sweep() came between.
    void attach(EntityId id, protocol::Slot slot, const Emitter& emitter);
    void detach(EntityId id, protocol::Slot slot);
    void sweep();

    /// The particles of the emitters whose nodes are `shown`, in world space. World values must be current.
    std::vector<Particle> particles_at(double scene_time, protocol::Scene& scene,
                                       const std::function<bool(protocol::Slot)>& shown);

private:
    struct Source {
        Emitter emitter{};
        /// Made when it is first drawn, because it allocates every particle.
        std::optional<ParticleSystem> system{};
        bool attached = true;
    };

    std::map<std::pair<EntityId, protocol::Slot>, Source> sources_;
};

}  // namespace diorama::server::drawing
