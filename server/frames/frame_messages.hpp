// Render, WatchFrames, NextFrame and StopFrames, for one connection.
#pragma once

#include "server/host/session_service.hpp"

namespace diorama::server {

class FrameService;

/// `frames` must outlive the connections.
ServiceFactory frame_messages(FrameService& frames);

}  // namespace diorama::server
