// A blocking HTTP request, for the routes that have no FlatBuffers message.
#pragma once

#include <chrono>
#include <string>

#include "client/cpp/transport/address.hpp"

namespace diorama::client {

struct HttpRequest {
    std::string method = "GET";
    /// A path and a query, with users' text passed through url_encoded().
    std::string target{};
    /// JSON.
    std::string body{};
    /// Sent as a bearer token, unless it is empty.
    std::string token{};
};

struct HttpReply {
    unsigned status = 0;
    std::string body{};
};

/// Fails with `unavailable` or `timed_out` if no reply comes. A refusal is a reply.
Result<HttpReply> fetch(const Address& address, const HttpRequest& request, std::chrono::milliseconds timeout);

/// Asks the first daemon that is ready. A GET that fails there goes on to the next, and any other is sent only once.
Result<HttpReply> fetch_from_any(std::span<const Address> addresses, const HttpRequest& request,
                                 std::chrono::milliseconds timeout);

std::string url_encoded(std::string_view text);

}  // namespace diorama::client
