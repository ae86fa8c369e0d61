#include "server/asset_service/shared_catalogue.hpp"

#include <unordered_set>

#include "server/asset_service/durable_assets.hpp"
#include "server/assets/catalogue.hpp"

namespace diorama::server {

SharedCatalogue::SharedCatalogue(AssetRights& rights, store::SharedAssets& ledger)
    : rights_{rights}, catalogue_{rights.library().catalogue()}, ledger_{ledger} {}

Result<std::unique_ptr<SharedCatalogue>> SharedCatalogue::open(AssetRights& rights, store::SharedStore& store) {
    std::unique_ptr<SharedCatalogue> shared{new SharedCatalogue{rights, store.assets()}};
    shared->following_ = store.follow(store::Topic::assets, [self = shared.get()] { return self->refresh(); });
    DIORAMA_TRY(shared->refresh());
    return shared;
}

Status SharedCatalogue::refresh() {
    const std::scoped_lock lock{mutex_};
    // Holdings are read first, so that the catalogue has every asset that they name.
    DIORAMA_LET(holdings, ledger_.holdings_after(holdings_through_));
    DIORAMA_LET(changes, ledger_.changes_after(assets_through_));
    if (changes.replaces) {
        std::unordered_set<std::string_view> listed;
        for (const auto& row : changes.listed) listed.insert(row.id);
        changes.withdrawn = catalogue_.touched_since(Instant::min());
        std::erase_if(changes.withdrawn, [&](const AssetId& id) { return listed.contains(id); });
    }
    catalogue_.learn(listed_as(changes.listed));
    rights_.add_holdings(holdings.added);
    holdings_through_ = holdings.through;
    DIORAMA_TRY(withdraw(changes.withdrawn));
    assets_through_ = changes.through;
    return {};
}

Status SharedCatalogue::withdraw(const std::vector<AssetId>& ids) {
    auto wanted = catalogue_.remove_untouched_since(ids, reported_until_);
    DIORAMA_LET(kept, ledger_.keep(wanted));
    // A daemon that was cut off for long may want what is gone.
    const std::unordered_set<AssetId> saved{kept.begin(), kept.end()};
    std::erase_if(wanted, [&](const AssetId& id) { return saved.contains(id); });
    catalogue_.remove_untouched_since(wanted, Instant::max());
    return {};
}

Status SharedCatalogue::collect(const std::function<Result<std::vector<AssetId>>()>& find_used,
                                std::chrono::milliseconds grace) {
    std::unique_lock lock{mutex_};
    const store::Serial heeded = assets_through_;
    lock.unlock();
    DIORAMA_LET(used, find_used());
    DIORAMA_TRY(report_uses(std::move(used)));
    return ledger_.sweep(heeded, grace);
}

Status SharedCatalogue::report_uses(std::vector<AssetId> used) {
    const std::scoped_lock lock{mutex_};
    const Instant now = Instant::clock::now();
    // A timer may name anything, and the database's text cannot hold everything.
    std::erase_if(used, [](const AssetId& id) { return !is_asset_id(id); });
    // So that a withdrawal before the next pass is contested too.
    for (const AssetId& id : used) catalogue_.touch(id);
    std::ranges::move(catalogue_.touched_since(reported_until_), std::back_inserter(used));
    DIORAMA_TRY(ledger_.keep(used));
    reported_until_ = now;
    return {};
}

}  // namespace diorama::server
