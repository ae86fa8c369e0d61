// The thread that removes assets which nothing refers to, and drops abandoned uploads.
#pragma once

#include <condition_variable>
#include <thread>

#include "server/asset_service/asset_rights.hpp"
#include "server/assets/uploads.hpp"
#include "server/host/directory.hpp"

namespace diorama::server {

namespace store {
class Store;
}
class SharedCatalogue;

/// A pass waits until every loaded scene's journal holds its present state, and then reads the store's mentions, which
/// are dropped only with the history that makes them. Scenes in memory are searched instead. What a command names
/// after the pass began is touched by its check, and so is safe.
///
/// A restore or a fork carries references from history that may be dropped meanwhile. So each pass touches what is in
/// use, and several passes fit in a grace time: an asset goes only after most of that time without a use.
class AssetCollector {
public:
    /// `store` is null if there is none. Destroy the collector before the directory stops.
    static Result<std::unique_ptr<AssetCollector>> start(AssetRights& rights, Uploads& uploads, Directory& directory,
                                                         store::Store* store, std::chrono::milliseconds grace);
    AssetCollector(const AssetCollector&) = delete;
    AssetCollector& operator=(const AssetCollector&) = delete;
    ~AssetCollector();

private:
    AssetCollector(AssetRights& rights, Uploads& uploads, Directory& directory, store::Store* store);

    void run(const std::stop_token& stop, std::chrono::milliseconds grace);
    Status collect(const std::stop_token& stop, std::chrono::milliseconds grace);
    Result<std::vector<AssetId>> find_used(const std::stop_token& stop);

    AssetRights& rights_;
    AssetLibrary& library_;
    Uploads& uploads_;
    Directory& directory_;
    store::Store* store_;
    /// Null unless the store is shared.
    std::unique_ptr<SharedCatalogue> shared_;
    std::jthread thread_;
};

}  // namespace diorama::server
