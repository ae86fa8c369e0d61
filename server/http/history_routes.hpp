// The routes of history, which docs/history.md describes.
#pragma once

#include "server/host/directory.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

class Journal;

/// With no journal, each is refused. Both must outlive the router.
void add_history_routes(Router& router, Directory& directory, Journal* journal);

}  // namespace diorama::server
