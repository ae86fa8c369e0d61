// Turns an add_clip command into a clip, or refuses it.
#pragma once

#include "server/scheduler/stage.hpp"

namespace diorama::server {

/// Leaves the clip's id and owner to the caller.
Result<Clip> build_clip(Transaction& transaction, const op::AddClip& command);

}  // namespace diorama::server
