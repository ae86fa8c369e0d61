// Finds out what a new connection speaks, and serves it.
#pragma once

#include "server/net/connection.hpp"

namespace diorama::server {

/// If `admitted` is an error, the peer is told that, in its own protocol.
Task<> serve_connection(Connection& connection, Status admitted);

}  // namespace diorama::server
