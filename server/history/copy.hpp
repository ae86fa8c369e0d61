// Copies between stores of any kind. Blobs stay as they are, so their checksums still hold.
#pragma once

#include <set>

#include "server/store/small_commits.hpp"

namespace diorama::server {

/// Creates the scene in `to`, hidden, with its entries and versions. Returns the assets that they mention.
Result<std::set<AssetId>> copy_history(store::Snapshot& from, const store::SceneRow& scene, store::SmallCommits& to);

/// Fails with `damaged` at an asset that does not have its hash.
Status copy_assets(store::Snapshot& from, std::vector<store::AssetRow> assets, store::SmallCommits& to);

/// The writes that give another store the tokens of `scenes`, where 0 stands for all, and their rights to `assets`.
Result<std::vector<store::Write>> tokens_of(store::Snapshot& from, const std::set<store::SceneUid>& scenes,
                                            const std::set<AssetId>& assets);

/// Drops a hidden scene, and does nothing to a live one.
Status purge_hidden(store::Store& store, store::SceneUid scene);

/// Copies all of a store, as of one moment. No scene or token shows until the last commit, so a copy that was
/// interrupted can be run again. Fails with `conflict` if `to` has scenes, tokens or daemons.
Status copy_store(store::Store& from, store::Store& to);

}  // namespace diorama::server
