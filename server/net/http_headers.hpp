// The headers of a request, and the token among them.
#pragma once

#include <map>
#include <string>

namespace diorama::server {

/// Names are lower case. The values of a repeated name are joined, with semicolons for cookies and else with commas.
using HttpHeaders = std::map<std::string, std::string, std::less<>>;

/// See Peer::token. It is empty if there is none.
std::string token_in(const HttpHeaders& headers);

}  // namespace diorama::server
