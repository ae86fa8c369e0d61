// Takes a session's CreateScene and DeleteScene to the member that owns that scene, or is to own it.
#pragma once

#include "server/cluster/courier.hpp"
#include "server/host/session_service.hpp"

namespace diorama::server {

/// That member checks the client's own token.
ServiceFactory scene_orders(Courier& courier);

}  // namespace diorama::server
