// A connection that carries HTTP/1.1, and may become a WebSocket.
#pragma once

#include "server/net/connection.hpp"
#include "server/net/http_headers.hpp"

namespace diorama::server {

/// Answers requests, one at a time, until the connection ends.
Task<> serve_http(Connection& connection);

/// Tells an HTTP peer why it is not served.
Task<> refuse_http(Connection& connection, Error reason);

/// Completes the handshake of a request with these headers, then serves frames.
Task<> serve_websocket(Connection& connection, const HttpHeaders& headers);

}  // namespace diorama::server
