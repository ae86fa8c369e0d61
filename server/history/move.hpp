// Moves a scene from one store to another.
#pragma once

#include "server/history/operations.hpp"
#include "server/store/store.hpp"

namespace diorama::server {

struct Moved {
    SceneFinding scene{};
    std::size_t assets = 0;
    std::size_t tokens = 0;
};

/// The live scene with that name. Fails with `not_found`.
Result<store::SceneRow> find_scene(store::Store& store, const std::string& name);

/// Takes the scene's history, versions, assets and tokens along. A shared store must have been joined.
///
/// The copy is hidden until it has been verified, and only then is the original deleted. So at every moment one of the
/// stores has the whole scene, and a move that was interrupted can be run again.
/// Fails with `locked` if the scene is in use, and with `conflict` if `to` has another scene of that name.
Result<Moved> move_scene(store::Store& from, store::Store& to, const std::string& name);

}  // namespace diorama::server
