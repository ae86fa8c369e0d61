// Keeps one daemon's catalogue and holdings in step with a store that other daemons change too.
#pragma once

#include "server/asset_service/asset_rights.hpp"
#include "server/store/shared_assets.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server {

/// Scenes check assets against the catalogue alone, so every daemon lists them all. What a check touches is reported
/// to the store by the next pass, or at once if the store withdraws it.
class SharedCatalogue {
public:
    static Result<std::unique_ptr<SharedCatalogue>> open(AssetRights& rights, store::SharedStore& store);

    /// In place of AssetLibrary::collect(). `find_used` need not name what the store has mentions of.
    Status collect(const std::function<Result<std::vector<AssetId>>()>& find_used, std::chrono::milliseconds grace);

private:
    SharedCatalogue(AssetRights& rights, store::SharedAssets& ledger);

    Status refresh();
    Status withdraw(const std::vector<AssetId>& ids);
    Status report_uses(std::vector<AssetId> used);

    AssetRights& rights_;
    Catalogue& catalogue_;
    store::SharedAssets& ledger_;

    /// Only the store's thread and the collector wait for it.
    std::mutex mutex_;
    store::Serial assets_through_ = 0;
    store::Serial holdings_through_ = 0;
    Instant reported_until_ = Instant::clock::now();

    std::unique_ptr<store::Following> following_;
};

}  // namespace diorama::server
