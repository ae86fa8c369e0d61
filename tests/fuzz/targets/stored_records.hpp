// Records as the store holds them, less the checksum and compression that would stop a mutated one at the door.
#pragma once

#include <diorama/assets.hpp>

#include "server/journal/record_codec.hpp"

namespace diorama::fuzz {

/// One FlatBuffer for each part.
std::vector<Bytes> stored_form(server::Record record);
/// Seals the parts, and reads them as a store's. There must be at least one.
Result<server::Record> read_stored(std::span<const Bytes> parts);

}  // namespace diorama::fuzz
