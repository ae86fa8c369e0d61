// The routes of frames, which docs/rendering.md describes.
#pragma once

#include "server/host/directory.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

class FrameService;

/// Both must outlive the router's requests.
void add_frame_routes(Router& router, Directory& directory, FrameService& frames);

}  // namespace diorama::server
