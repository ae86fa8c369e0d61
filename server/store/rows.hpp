// Reads the store's rows from those of any database, whose read() takes the columns in order.
#pragma once

#include "protocol/assets/references.hpp"
#include "protocol/support.hpp"
#include "server/store/store.hpp"

namespace diorama::server::store {

template <class Row>
SceneRow read_scene(const Row& row) {
    SceneRow scene;
    row.read(scene.uid, scene.name, scene.live, scene.info, scene.head, scene.epoch);
    return scene;
}

template <class Row>
Entry read_entry(const Row& row) {
    Entry entry;
    row.read(entry.key.scene, entry.key.series, entry.key.position, entry.revision, entry.time_us, entry.kind,
             entry.parts, entry.bytes, entry.journal_bytes, entry.checksum);
    return entry;
}

template <class Row>
VersionRow read_version(const Row& row) {
    VersionRow version;
    row.read(version.scene, version.name, version.position, version.revision, version.time_us, version.checksum);
    return version;
}

template <class Row>
AssetRow read_asset(const Row& row) {
    AssetRow asset;
    row.read(asset.id, asset.kind, asset.bytes, asset.count, asset.refers_to);
    return asset;
}

template <class Row>
TokenRow read_token(const Row& row) {
    TokenRow token;
    row.read(token.id, token.digest, token.user, token.role, token.scene, token.subtree, token.time_us, token.issuer);
    return token;
}

template <class Row>
Holding read_holding(const Row& row) {
    Holding holding;
    row.read(holding.token, holding.asset);
    return holding;
}

inline std::vector<AssetId> images_of(const AssetRow& asset) {
    std::vector<AssetId> ids;
    for (std::size_t at = 0; at < asset.refers_to.size(); at += protocol::asset_id_length) {
        ids.push_back(asset.refers_to.substr(at, protocol::asset_id_length));
    }
    return ids;
}

/// Fails with `not_found` if there is no row.
template <class T>
Result<T> only(Result<std::vector<T>> rows, std::string_view what) {
    if (!rows) return std::move(rows).error();
    if (rows->empty()) return make_error(Errc::not_found, "the store has no such {}", what);
    return std::move(rows->front());
}

}  // namespace diorama::server::store
