// Takes a call to the scene that its path names, and back. Each of these answers the call if it fails.
#pragma once

#include "protocol/model/scene_state.hpp"
#include "server/host/directory.hpp"
#include "server/http/call.hpp"

namespace diorama::server {

struct BatchOrigin;

/// It holds only what the caller may know.
struct PinnedScene {
    protocol::SceneState state;
    Revision revision{};
};

/// Without loading it.
Result<StoredScene> find_scene(const Directory& directory, const Call& call);

/// The author, rights and `gesture` of a call that writes.
Result<BatchOrigin> origin_of(const Call& call);

/// Opens the scene, and runs `job` on its thread. The scene stays loaded until the call is answered.
void on_scene(Directory& directory, const SharedCall& call, std::function<Status(SceneOwner&)> job);
/// The same for a scene that the path does not name, and that the handler has therefore checked the caller for.
/// `at_least` is as for SceneOwner::when_at().
void on_scene(Directory& directory, const std::string& scene, const SharedCall& call,
              std::function<Status(SceneOwner&)> job, Revision at_least = {});

/// Answers with what `read` makes, on a worker. It is refused while other large answers await their readers.
void read_on_worker(Directory& directory, const SharedCall& call, std::function<Result<HttpResponse>()> read);

/// The same, from the scene's present state.
void read_scene(Directory& directory, const SharedCall& call,
                std::function<Result<HttpResponse>(const PinnedScene&)> read);

}  // namespace diorama::server
