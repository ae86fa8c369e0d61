// One FlatBuffers connection, from its Hello to its end.
#pragma once

#include "server/host/directory.hpp"
#include "server/host/session_service.hpp"
#include "server/service.hpp"

namespace diorama::server {

/// `directory` must outlive it.
std::unique_ptr<FrameHandler> make_session(Directory& directory, std::shared_ptr<Link> link,
                                           std::vector<ServiceFactory> services = {});

}  // namespace diorama::server
