// A scene as a confined token may know it.
#pragma once

#include "protocol/edit/scope.hpp"
#include "server/rights.hpp"

namespace diorama::server {

/// The top of the token's subtree. It fails while that node is destroyed.
Result<protocol::Slot> top_of(const protocol::Scene& scene, const Rights& rights);

/// Names and paths count only inside the token's subtree.
inline Result<protocol::Slot> resolve_for(protocol::Scene& scene, const Rights& rights, const NodeRef& node) {
    return protocol::resolve_within(scene, rights.subtree, node);
}

/// One revision of a scene. Whatever is given its state() cannot tell of anything outside the subtree, since that is
/// not there: it is what a replica with that view would hold.
class Excerpt {
public:
    /// On the scene's thread. It only pins the scene.
    static Result<Excerpt> of(protocol::Scene& scene, const Rights& rights);

    /// On any thread. For a subtree, it takes as long as that is large, and the slots are not the scene's.
    [[nodiscard]] protocol::SceneState state() const;

private:
    Excerpt(protocol::SceneState whole, protocol::Slot top) : whole_{std::move(whole)}, top_{top} {}

    protocol::SceneState whole_;
    protocol::Slot top_;
};

}  // namespace diorama::server
