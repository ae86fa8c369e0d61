// A connection to a relay whose Hello asks for its scene to be created, which only an owner can do.
#pragma once

#include "server/cluster/cluster.hpp"

namespace diorama::server {

/// Takes `hello` to an owner on a short connection of its own. Once the scene exists, it calls `begin`, on any thread,
/// and gives that session the frames that have come meanwhile and all later ones. A refusal ends the connection.
std::unique_ptr<FrameHandler> create_scene_first(Cluster& cluster, const protocol::Hello& hello,
                                                 std::shared_ptr<Link> link,
                                                 std::function<std::unique_ptr<FrameHandler>()> begin);

}  // namespace diorama::server
