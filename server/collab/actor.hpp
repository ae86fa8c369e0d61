// On whose behalf a scene is being changed.
#pragma once

#include <string_view>

#include "server/rights.hpp"

namespace diorama::server {

struct Actor {
    std::string_view user{};
    Rights rights{};
    /// 0 for a request over HTTP, and for an action, a clip or a timer.
    ConnectionId connection{};
};

}  // namespace diorama::server
