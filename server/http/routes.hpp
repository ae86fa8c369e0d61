// The daemon's HTTP routes. docs/http.md describes each. Whatever is passed by reference must outlive the router.
#pragma once

#include "server/host/directory.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

/// The index, health and metrics.
void add_status_routes(Router& router, const Directory& directory, const Metrics& metrics);

/// Creating, changing and deleting scenes.
void add_write_routes(Router& router, Directory& directory);

/// Listing scenes, and reading them as they are now.
void add_read_routes(Router& router, Directory& directory);

/// Who is in a scene, and its locks.
void add_collab_routes(Router& router, Directory& directory);

/// Who the caller is, and making, listing and revoking tokens.
void add_token_routes(Router& router, Directory& directory, Tokens& tokens);
/// The scene that the body of POST /v1/tokens names, if it is well formed and names one.
std::string scene_of_new_token(const std::string& body);

}  // namespace diorama::server
