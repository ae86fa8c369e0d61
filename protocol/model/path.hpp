// Paths from the root, such as "/arm/hand".
#pragma once

#include <diorama/result.hpp>
#include <string>
#include <vector>

#include "protocol/model/scene_state.hpp"

namespace diorama::protocol {

/// The names along a path, unescaped. The root's path has none.
Result<std::vector<std::string>> split_path(std::string_view path);
std::string path_of(const SceneState& state, Slot slot);

}  // namespace diorama::protocol
