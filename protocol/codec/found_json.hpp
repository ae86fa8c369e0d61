// The answer to a spatial query, as the server and the CLI both spell it.
#pragma once

#include <diorama/render.hpp>
#include <span>
#include <string>

namespace diorama::protocol {

/// {"revision", "hits", "nodes"}. A ray that met nothing has null.
std::string found_json(Revision revision, std::span<const Hit> hits, std::span<const NodeId> nodes);

}  // namespace diorama::protocol
