// The roster as JSON. The server and the CLI spell it alike.
#pragma once

#include <diorama/collab.hpp>

namespace diorama {

std::string to_json(const Participant& participant);
std::string to_json(const Lock& lock);

}  // namespace diorama
