#include "client/cpp/recorded_assets.hpp"

#include <diorama/limits.hpp>

#include "protocol/assets/references.hpp"
#include "protocol/codec/wire.hpp"
#include "protocol/packing/compression.hpp"
#include "protocol/support.hpp"

namespace diorama::client {
namespace {

void add_assets_of(const protocol::Delta& delta, std::set<AssetId>& ids) {
    for (const auto& entities : delta.changes.entities.values) {
        for (const Entity& entity : entities->items) {
            protocol::for_each_asset(entity, [&](const protocol::AssetReference& asset) { ids.insert(asset.id); });
        }
    }
}

}  // namespace

AssetRecorder::AssetRecorder(const ClientOptions& source)
    : options_{.server = source.server,
               .user = source.user,
               .timeout = source.timeout,
               .token = source.token,
               .ca_file = source.ca_file} {}

Status AssetRecorder::record(const Update& update, const Write& write) {
    std::set<AssetId> ids;
    for (const auto& frame : update.frames) {
        DIORAMA_LET(message, protocol::decode(frame.bytes()));
        DIORAMA_LET(chunk, protocol::decompress(std::get<protocol::Delta>(std::move(message))));
        add_assets_of(chunk, ids);
    }
    for (const AssetId& id : ids) DIORAMA_TRY(record(id, write));
    return {};
}

Status AssetRecorder::record(const AssetId& id, const Write& write) {
    if (!recorded_.insert(id).second) return {};
    if (!client_) {
        DIORAMA_LET(connected, Client::connect(options_));
        client_ = std::move(connected);
    }
    DIORAMA_LET(bytes, download(*client_, id));
    if (kind_of(bytes) == AssetKind::surface) {
        DIORAMA_LET(surface, decode_surface(bytes));
        for (const AssetId& image : surface.images()) DIORAMA_TRY(record(image, write));
    }
    for (std::size_t offset = 0; offset < bytes.size(); offset += limits::asset_chunk_bytes) {
        const auto chunk = std::span{bytes}.subspan(offset, std::min(limits::asset_chunk_bytes, bytes.size() - offset));
        const protocol::PutAsset put{0, id, bytes.size(), offset, {chunk.begin(), chunk.end()}};
        DIORAMA_TRY(write(protocol::encode(put).bytes()));
    }
    return {};
}

Result<bool> AssetPlayer::play(const protocol::PutAsset& chunk, Client& target) {
    if (chunk.offset != bytes_.size() || chunk.size > limits::asset_bytes) return false;
    bytes_.insert(bytes_.end(), chunk.data.begin(), chunk.data.end());
    if (bytes_.size() < chunk.size) return true;
    const Bytes whole = std::exchange(bytes_, {});
    DIORAMA_LET(id, upload(target, whole));
    return id == chunk.id;
}

}  // namespace diorama::client
