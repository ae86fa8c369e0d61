// The routes that tell of a cluster, and of this daemon's readiness.
#pragma once

#include "server/http/router.hpp"

namespace diorama::server {

class ClusterMembership;

/// `membership` is null on a daemon that is alone.
void add_cluster_routes(Router& router, ClusterMembership* membership);

}  // namespace diorama::server
