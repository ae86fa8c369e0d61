// Serves the browser editor: see docs/editor.md.
#pragma once

#include "server/http/router.hpp"

namespace diorama::server {

/// GET / and GET /editor/FILE. They hold nothing of any scene, so they need no token.
void add_editor_routes(Router& router);

}  // namespace diorama::server
