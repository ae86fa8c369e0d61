// The daemon's HTTP routes. docs/http.md describes each. Whatever is passed by reference must outlive the router.
#pragma once

#include "server/host/directory.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

/// The index, health and metrics.
void add_status_routes(Router& router, const Directory& directory, const Metrics& metrics);

/// Creating, changing and deleting scenes. A new scene has `defaults` for the settings that its request leaves out.
void add_write_routes(Router& router, Directory& directory, SceneSettings defaults);

/// Listing scenes, and reading them as they are now.
void add_read_routes(Router& router, Directory& directory);

}  // namespace diorama::server
