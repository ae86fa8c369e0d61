#include "server/journal/record_codec.hpp"

#include <diorama/limits.hpp>

#include "protocol/codec/flat.hpp"
#include "protocol/support.hpp"
#include "server/journal/record_descriptions.hpp"
#include "server/journal/record_pieces.hpp"
#include "server/journal/seal.hpp"
#include "server/owner/asset_uses.hpp"

namespace diorama::server::journal {
namespace {

constexpr const char* record_identifier = "DREC";
constexpr const char* scene_identifier = "DSCN";

constexpr std::size_t piece_bytes = 4 * limits::mebibyte;
/// About what a database adds to a part: its keys, its index and its entry.
constexpr std::size_t overhead_bytes = 128;

template <class T>
Result<T> read(const Payload& payload, const char* identifier) {
    auto value = protocol::read_flat<T>(payload.bytes, identifier);
    if (!value) return Error{Errc::damaged, value.error().message};
    return value;
}

std::uint64_t scene_seed(store::SceneUid uid, bool live) { return mix({raw(uid), live ? 1U : 0U}); }

}  // namespace

void add_mentions(Writes& writes, const store::EntryKey& key, const Record& record) {
    AssetUses uses;
    uses.add(record);
    for (const AssetId& id : uses.attached) writes.emplace_back(store::Mention{key, id, true});
    for (const AssetId& id : uses.planned) writes.emplace_back(store::Mention{key, id, false});
}

void add_parts(Writes& writes, store::Entry& entry, Record record) {
    add_mentions(writes, entry.key, record);
    const auto pieces = split(std::move(record), piece_bytes);
    for (const auto& piece : pieces) {
        const auto frame = protocol::write_flat(piece, record_identifier);
        auto blob = seal(frame.bytes(), &piece != &pieces.back(), part_seed(entry, entry.parts));
        entry.bytes += blob.size() + overhead_bytes;
        writes.emplace_back(store::Part{entry.key, entry.parts++, std::move(blob)});
    }
}

void add_entry(Writes& writes, store::Entry entry) {
    entry.checksum = checksum_of(entry);
    writes.emplace_back(entry);
}

Result<Piece> decode_part(const store::Entry& entry, std::uint32_t index, store::Blob blob) {
    DIORAMA_LET(payload, unseal(std::move(blob), part_seed(entry, index)));
    DIORAMA_LET(record, read<Record>(payload, record_identifier));
    return Piece{std::move(record), payload.continues};
}

store::SceneRow encode_scene(const StoredScene& scene, bool live) {
    const auto frame = protocol::write_flat(scene.info, scene_identifier);
    return {scene.uid, scene.info.name, live, seal(frame.bytes(), false, scene_seed(scene.uid, live))};
}

Result<StoredScene> decode_scene(const store::SceneRow& row) {
    DIORAMA_LET(payload, unseal(row.info, scene_seed(row.uid, row.live)));
    DIORAMA_LET(info, read<SceneInfo>(payload, scene_identifier));
    if (info.name != row.name) return make_error(Errc::damaged, "it names the scene {}", quote(info.name));
    return StoredScene{std::move(info), row.uid};
}

}  // namespace diorama::server::journal
