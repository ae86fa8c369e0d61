// GET /v1/scenes/NAME/hash
#pragma once

#include "server/host/directory.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

/// `directory` must outlive the router.
void add_hash_route(Router& router, Directory& directory);

}  // namespace diorama::server
