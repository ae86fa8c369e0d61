#include "server/scheduler/emitters.hpp"

#include <algorithm>
#include <diorama/limits.hpp>

#include "protocol/particles/emission.hpp"

namespace diorama::server {

void Emitters::suspect(Slot slot) {
    suspects_.reserve(stage_.state().slot_end);
    suspects_.insert(slot);
}

void Emitters::suspect_all() {
    const auto& state = stage_.state();
    for (Slot slot = 0; slot < state.slot_end; ++slot) {
        if (!state.entities[slot].empty()) suspect(slot);
    }
}

void Emitters::refresh() {
    if (suspects_.size() > 0) suspects_.drain([this](Slot slot) { refresh(slot); });
}

void Emitters::refresh(Slot slot) {
    std::set<EntityId> present;
    for (const Entity& entity : stage_.state().entities[slot]->items) {
        const auto* emitter = std::get_if<Emitter>(&entity.data);
        if (!emitter) continue;
        present.insert(entity.id);
        update(entity.id, slot, *emitter);
    }
    for (auto at = by_node_.lower_bound({slot, EntityId{}}); at != by_node_.end() && at->first == slot;) {
        const EntityId id = (at++)->second;
        if (present.contains(id)) continue;
        release(sources_.at(id));
        sources_.erase(id);
        active_.erase(id);
        by_node_.erase({slot, id});
    }
}

void Emitters::update(EntityId id, Slot slot, const Emitter& emitter) {
    const auto [entry, is_new] = sources_.try_emplace(id);
    Source& source = entry->second;
    if (!is_new && source.slot == slot && source.emitter == emitter) return;
    by_node_.erase({source.slot, id});
    by_node_.emplace(slot, id);
    stage_.mark(slot);
    if (!protocol::has_same_particles(source.emitter, emitter)) release(source);
    source.slot = slot;
    source.emitter = emitter;
    active_.insert(id);
}

void Emitters::release(Source& source) {
    if (source.system) reserved_particles_ -= source.emitter.max_particles;
    source.system.reset();
}

bool Emitters::tick(double time) {
    bool running = false;
    std::size_t budget = limits::particle_steps_per_tick;
    auto at = active_.lower_bound(first_);
    for (std::size_t left = active_.size(); left > 0; --left) {
        if (at == active_.end()) at = active_.begin();
        Source& source = sources_.at(*at);
        running = running || !source.emitter.paused_at;
        if (budget == 0) {
            ++at;
            continue;
        }
        const EntityId id = *at;
        at = advance(source, time, budget) ? std::next(at) : active_.erase(at);
        if (budget == 0) first_ = EntityId{raw(id) + 1};
    }
    return running;
}

bool Emitters::advance(Source& source, double time, std::size_t& budget) {
    const Emitter& emitter = source.emitter;
    const double clock = emitter.clock(time);
    if (protocol::Emission{emitter}.is_over(clock)) {
        release(source);
        return false;
    }
    if (!source.system && reserved_particles_ + emitter.max_particles <= limits::particles) {
        reserved_particles_ += emitter.max_particles;
        source.system.emplace(emitter);
    }
    if (source.system) {
        const Node node{stage_.editor.scene(), source.slot};
        budget -= std::min(budget, source.system->advance_to(clock, birth_frame(emitter, node), budget));
    }
    return !emitter.paused_at || budget == 0;
}

const ParticleSystem* Emitters::particles(EntityId id) const {
    const auto found = sources_.find(id);
    if (found == sources_.end()) return nullptr;
    const auto& system = found->second.system;
    return system ? &*system : nullptr;
}

std::size_t Emitters::load() const {
    // A particle costs about a quarter of what an action does.
    std::size_t load = 0;
    for (const EntityId id : active_) load += 1 + sources_.at(id).emitter.max_particles / 4;
    return load;
}

}  // namespace diorama::server
