// Checksums and compression, as schemas/store.fbs describes them.
#pragma once

#include <initializer_list>

#include "server/store/store.hpp"

namespace diorama::server::journal {

struct Payload {
    store::Blob bytes;
    /// The next part belongs to the same record.
    bool continues = false;
};

/// The checksum starts from `seed`, so a blob that is found in another's place fails it.
store::Blob seal(std::span<const std::uint8_t> bytes, bool continues, std::uint64_t seed);
/// Fails with `damaged`.
Result<Payload> unseal(store::Blob blob, std::uint64_t seed);

std::uint64_t mix(std::initializer_list<std::uint64_t> words);
std::uint64_t part_seed(const store::Entry& entry, std::uint32_t index);
std::uint64_t checksum_of(const store::Entry& entry);
std::uint64_t checksum_of(const store::VersionRow& version);

}  // namespace diorama::server::journal
