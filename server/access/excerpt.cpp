#include "server/access/excerpt.hpp"

#include "protocol/delta/applier.hpp"
#include "protocol/support.hpp"
#include "server/stream/plan.hpp"

namespace diorama::server {

Result<Slot> top_of(const protocol::Scene& scene, const Rights& rights) {
    if (!rights.confined()) return root_slot;
    if (const auto top = scene.find(rights.subtree)) return *top;
    return Error{Errc::not_found, "the subtree that this token is confined to has been destroyed"};
}

Result<Excerpt> Excerpt::of(protocol::Scene& scene, const Rights& rights) {
    DIORAMA_LET(top, top_of(scene, rights));
    return Excerpt{scene.pin(), top};
}

protocol::SceneState Excerpt::state() const {
    if (top_ == root_slot) return whole_;
    // An export needs the initial states, which a replica goes without.
    constexpr auto detail = protocol::Detail::stored;
    const auto changes = PlanWriter{plan_snapshot(whole_, {top_}), detail}.next(whole_, SIZE_MAX);
    protocol::Scene part;
    protocol::Applier{part, detail}.apply(changes, true).value();
    return part.pin();
}

}  // namespace diorama::server
