// Gives a mirror its lines, over the cluster's connections.
#pragma once

#include "server/cluster/cluster.hpp"
#include "server/mirror/line.hpp"

namespace diorama::server {

/// Dials the owner of the scene that a Hello names. Frames are decoded as they arrive, and `post` takes each to the
/// thread that uses the lines. `cluster` must outlive them.
Dial dial_owner(Cluster& cluster, std::function<void(std::function<void()>)> post);

}  // namespace diorama::server
