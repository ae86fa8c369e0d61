#include "server/postgres/appends.hpp"

#include <algorithm>

namespace diorama::server::postgres {
namespace {

// The numbers of a table's rows travel as one array, row after row. The last line runs first.
constexpr const char* append_rows = R"(
WITH new_parts AS (
  INSERT INTO parts SELECT $3[4 * n - 3], $3[4 * n - 2], $3[4 * n - 1], $3[4 * n], blob
  FROM unnest($4) WITH ORDINALITY AS given (blob, n)
  ON CONFLICT (scene, series, position, part) DO UPDATE SET blob = excluded.blob),
new_mentions AS (
  INSERT INTO mentions SELECT $5[4 * n - 3], $5[4 * n - 2], $5[4 * n - 1], asset, $5[4 * n] <> 0
  FROM unnest($6) WITH ORDINALITY AS given (asset, n)
  ON CONFLICT DO NOTHING),
new_entries AS (
  INSERT INTO entries
  SELECT $7[n], $7[n + 1], $7[n + 2], $7[n + 3], $7[n + 4], $7[n + 5], $7[n + 6], $7[n + 7], $7[n + 8], $7[n + 9]
  FROM generate_series(1, cardinality($7), 10) AS n
  ON CONFLICT (scene, series, position) DO UPDATE SET (revision, time_us, kind, parts, bytes, journal_bytes, checksum) =
    (excluded.revision, excluded.time_us, excluded.kind, excluded.parts, excluded.bytes, excluded.journal_bytes,
     excluded.checksum))
SELECT count(fence($2[n], $2[n + 1], $1, $2[n + 2])) FROM generate_series(1, cardinality($2), 3) AS n)";

void add_numbers(Array& array, Number auto... numbers) { (array.add(numbers), ...); }

void add_row(Array& array, const store::EntryKey& key, Number auto... rest) {
    add_numbers(array, key.scene, key.series, key.position, rest...);
}

}  // namespace

void Appends::add(const store::Entry& entry, store::Epoch epoch) {
    const auto& key = entry.key;
    auto& head = heads_[{key.scene, epoch}];
    head = std::max(head, key.position);
    entries_[{key.scene, key.series, key.position, 0}] = &entry;
}

void Appends::add(const store::Part& part, store::Epoch epoch) {
    heads_.try_emplace({part.key.scene, epoch});
    parts_[{part.key.scene, part.key.series, part.key.position, part.index}] = &part;
    blob_bytes_ += part.blob.size();
}

void Appends::add(const store::Mention& mention, store::Epoch epoch) {
    heads_.try_emplace({mention.key.scene, epoch});
    // A timer's commands may name anything. What is no id keeps no asset, and may not even be text.
    if (mention.asset.find_first_not_of("0123456789abcdef") != std::string::npos) return;
    mentions_.push_back(&mention);
}

Query Appends::query(store::MemberId member) const {
    Array fences{Type::bigint};
    for (const auto& [claim, head] : heads_) add_numbers(fences, claim.first, claim.second, head);

    Array part_keys{Type::bigint};
    Array blobs{Type::bytea};
    for (const auto& [key, part] : parts_) {
        add_row(part_keys, part->key, part->index);
        blobs.add(part->blob);
    }
    Array mention_keys{Type::bigint};
    Array assets{Type::text};
    for (const auto* mention : mentions_) {
        add_row(mention_keys, mention->key, mention->attached ? 1 : 0);
        assets.add(mention->asset);
    }
    Array entries{Type::bigint};
    for (const auto& [key, entry] : entries_) {
        add_row(entries, entry->key, entry->revision, entry->time_us, entry->kind, entry->parts, entry->bytes,
                entry->journal_bytes, entry->checksum);
    }
    return Query{append_rows,       member,
                 std::move(fences), std::move(part_keys),
                 std::move(blobs),  std::move(mention_keys),
                 std::move(assets), std::move(entries)};
}

}  // namespace diorama::server::postgres
