// schemas/wire.fbs, as flatc describes it.
#pragma once

#include <flatbuffers/reflection.h>

#include <vector>

namespace diorama::protocol {

const reflection::Schema& wire_schema();

/// As they are declared. The description itself has them by name.
std::vector<const reflection::Field*> fields_in_order(const reflection::Object& object);

}  // namespace diorama::protocol
