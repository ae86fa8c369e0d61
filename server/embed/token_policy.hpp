// Whether a server needs tokens, as docs/security.md tells it.
#pragma once

#include <diorama/server.hpp>

#include "server/access/tokens.hpp"

namespace diorama::server {

/// Decides it for tokens that have been loaded, and makes the admin token of a first start.
Status apply_token_policy(const ServerOptions& options, Tokens& tokens);

}  // namespace diorama::server
