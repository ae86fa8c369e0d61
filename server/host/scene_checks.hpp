#pragma once

#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>

namespace diorama::server {

/// Checks the name and the settings of a scene that is to be created.
Status check_scene(const SceneInfo& scene);

}  // namespace diorama::server
