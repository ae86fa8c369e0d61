// Which servers' certificates a client believes.
#pragma once

#include <string>

#include "client/sockets/tls.hpp"

namespace diorama::client {

/// Those that the certificates in a PEM file have issued, or are. With no file, the system's authorities decide.
Result<sockets::TlsContext> load_trust(const std::string& ca_file);

}  // namespace diorama::client
