// Turns records and scenes into the store's rows, and back.
#pragma once

#include "server/owner/storage.hpp"
#include "server/store/store.hpp"

namespace diorama::server::journal {

using Writes = std::vector<store::Write>;

/// Adds a record to an entry whose key, revision, time and kind are set, and counts its parts and bytes there.
void add_parts(Writes& writes, store::Entry& entry, Record record);
/// add_parts() does this too.
void add_mentions(Writes& writes, const store::EntryKey& key, const Record& record);
/// Completes an entry.
void add_entry(Writes& writes, store::Entry entry);

struct Piece {
    Record record;
    /// The next part is to be joined to this one.
    bool continues = false;
};

/// Fails with `damaged`.
Result<Piece> decode_part(const store::Entry& entry, std::uint32_t index, store::Blob blob);

store::SceneRow encode_scene(const StoredScene& scene, bool live);
/// Fails with `damaged`.
Result<StoredScene> decode_scene(const store::SceneRow& row);

}  // namespace diorama::server::journal
