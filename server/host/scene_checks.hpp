#pragma once

#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>

namespace diorama::server {

/// Checks the name and the settings of a scene that is to be created.
Status check_scene(const SceneInfo& scene);
Status check_scene_name(const std::string& name);

Error no_such_scene(const std::string& name);

}  // namespace diorama::server
