#pragma once

#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>

namespace diorama::protocol {
enum class SceneUid : std::uint64_t;
}

namespace diorama::server {

class Caller;

/// Checks the name and the settings of a scene that is to be created.
Status check_scene(const SceneInfo& scene);
Status check_scene_name(const std::string& name);

Error no_such_scene(const std::string& name);

/// For a scene that was found by its name. In a cluster, a daemon may run a new scene of that name before it hears
/// that the old one's tokens went with it.
Status check_token_fits(const Caller& caller, protocol::SceneUid found);

}  // namespace diorama::server
