// A frame stream as an HTTP response that a browser shows as a moving image.
#pragma once

#include "server/frames/frame_stream.hpp"
#include "server/host/directory.hpp"
#include "server/http/call.hpp"

namespace diorama::server {

/// Answers `call` with the first frame, or with the reason that there is none. The shot's one image must be a JPEG.
void serve_mjpeg(FrameService& frames, FrameStream::Settings settings, const SharedLease& scene,
                 const SharedCall& call);

}  // namespace diorama::server
