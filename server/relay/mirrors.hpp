// The scenes that a relay follows, by name.
#pragma once

#include "server/cluster/cluster.hpp"
#include "server/host/directory.hpp"

namespace diorama::server {

/// A directory whose open() gives a Mirror, and never creates a scene. A mirror that nobody has used for the options'
/// idle time stops following. Listing, creating, deleting and slow work are left to `scenes`.
/// All that is passed by reference must outlive it.
std::unique_ptr<Directory> follow_scenes(const DirectoryOptions& options, Directory& scenes, Cluster& cluster,
                                         Metrics& metrics);

}  // namespace diorama::server
