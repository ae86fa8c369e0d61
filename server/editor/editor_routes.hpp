// Serves the browser editor: see docs/editor.md.
#pragma once

#include <span>
#include <string>

#include "server/http/router.hpp"

namespace diorama::server {

/// GET / and GET /editor/FILE. They hold nothing of any scene, so they need no token.
/// The page may also connect to the allowed origins, which is how it goes on at another daemon of a cluster.
void add_editor_routes(Router& router, std::span<const std::string> allowed_origins);

}  // namespace diorama::server
