// The error in an HTTP reply.
#pragma once

#include "client/cpp/transport/http.hpp"

namespace diorama::client {

/// For a reply whose status is not 2xx. One that is not the daemon's own is `unavailable`.
Error read_refusal(const HttpReply& reply);

}  // namespace diorama::client
