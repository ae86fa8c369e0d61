// A blocking HTTP/1.1 client.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tests/support/socket.hpp"

namespace diorama::testing {

/// Names are lower case.
using Headers = std::map<std::string, std::string>;

struct HttpAnswer {
    int status = 0;
    Headers headers{};
    std::string body{};

    /// Include <nlohmann/json.hpp> to use it.
    [[nodiscard]] nlohmann::json json() const;
    /// The code of a refusal, or "" if the body is not one.
    [[nodiscard]] std::string error_code() const;
    /// "" if there is none.
    [[nodiscard]] std::string header(const std::string& name) const;
};

/// Adds Host, Content-Length and a JSON Content-Type, unless `headers` has them. An empty value leaves one out.
std::string http_request_text(std::string_view method, std::string_view target, std::string_view body = {},
                              Headers headers = {});

/// Throws if the stream ends before the answer does. The answer to HEAD has no body.
HttpAnswer read_http_answer(Socket& socket, bool has_body = true);

/// One request on an open connection, which can then take another.
HttpAnswer http(Socket& socket, std::string_view method, std::string_view target, std::string_view body = {},
                Headers headers = {});

/// One request on a connection of its own.
HttpAnswer http(const Address& address, std::string_view method, std::string_view target, std::string_view body = {},
                Headers headers = {});

}  // namespace diorama::testing
