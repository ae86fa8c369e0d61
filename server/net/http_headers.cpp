#include "server/net/http_headers.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "server/net/access_policy.hpp"

namespace diorama::server {
namespace {

const std::string& value_of(const HttpHeaders& headers, std::string_view name) {
    static const std::string none;
    const auto found = headers.find(name);
    return found == headers.end() ? none : found->second;
}

}  // namespace

std::string token_in(const HttpHeaders& headers) {
    constexpr absl::string_view scheme = "Bearer ";
    const absl::string_view authorization = value_of(headers, "authorization");
    if (absl::StartsWithIgnoreCase(authorization, scheme)) {
        return std::string{absl::StripAsciiWhitespace(authorization.substr(scheme.size()))};
    }
    // A browser adds the cookie whichever page asks, so even an allowed origin must bring a token of its own.
    if (headers.contains("origin") && !is_own_origin(value_of(headers, "origin"), value_of(headers, "host"))) return {};
    for (absl::string_view cookie : absl::StrSplit(value_of(headers, "cookie"), ';')) {
        cookie = absl::StripAsciiWhitespace(cookie);
        if (absl::ConsumePrefix(&cookie, "diorama_token=")) return std::string{cookie};
    }
    return {};
}

}  // namespace diorama::server
