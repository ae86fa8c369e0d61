// Takes a call to the scene that its path names, and back. Each of these answers the call if it fails.
#pragma once

#include "protocol/model/scene_state.hpp"
#include "server/host/directory.hpp"
#include "server/http/call.hpp"

namespace diorama::server {

struct PinnedScene {
    protocol::SceneState state;
    Revision revision{};
};

/// Opens the scene, and runs `job` on its thread. The scene stays loaded until the call is answered.
void on_scene(Directory& directory, const SharedCall& call, std::function<Status(SceneOwner&)> job);

/// Answers with what `read` makes, on a worker. It is refused while other large answers await their readers.
void read_on_worker(Directory& directory, const SharedCall& call, std::function<Result<HttpResponse>()> read);

/// The same, from the scene's present state.
void read_scene(Directory& directory, const SharedCall& call,
                std::function<Result<HttpResponse>(const PinnedScene&)> read);

}  // namespace diorama::server
