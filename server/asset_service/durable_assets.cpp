#include "server/asset_service/durable_assets.hpp"

#include "protocol/support.hpp"
#include "server/store/rows.hpp"
#include "server/store/shared_assets.hpp"
#include "server/store/shared_store.hpp"
#include "server/store/small_commits.hpp"

namespace diorama::server {
namespace {

using store::asset_part_bytes;
using store::SmallCommits;

store::AssetRow row_of(const ListedAsset& asset) {
    store::AssetRow row{asset.id, raw(asset.info.kind), asset.info.size, asset.info.count};
    for (const AssetId& id : asset.info.refers_to) row.refers_to += id;
    return row;
}

class DurableStore final : public AssetStore {
public:
    explicit DurableStore(store::Store& store) : store_{store} {}

    Result<std::vector<ListedAsset>> list() override {
        if (store_.shared()) return std::vector<ListedAsset>{};
        DIORAMA_LET(snapshot, store_.read());
        DIORAMA_LET(rows, snapshot->assets());
        return listed_as(rows);
    }

    /// Parts count for nothing until the last commit, which has all the rows.
    Status add(std::vector<NewAsset> assets) override {
        SmallCommits commits{store_};
        for (NewAsset& asset : assets) DIORAMA_TRY(commits.add_asset_parts(asset.id, std::exchange(asset.bytes, {})));
        for (const NewAsset& asset : assets) commits.add_to_last(row_of(asset));
        DIORAMA_TRY(commits.finish());
        return store::await_others(store_);
    }

    Status keep(const std::vector<AssetId>& ids) override {
        if (ids.empty() || !store_.shared()) return {};
        DIORAMA_LET(kept, store_.shared()->assets().keep(ids));
        std::ranges::sort(kept);
        for (const AssetId& id : ids) {
            if (std::ranges::binary_search(kept, id)) continue;
            return make_error(Errc::unavailable, "the asset {} has just been collected; upload it again", id);
        }
        return store::await_others(store_);
    }

    Result<Bytes> read(const AssetId& id, std::uint64_t offset, std::size_t count) override {
        DIORAMA_LET(snapshot, store_.read());
        Bytes bytes;
        bytes.reserve(count);
        while (bytes.size() < count) {
            const std::uint64_t at = offset + bytes.size();
            const auto part = snapshot->asset_part(id, static_cast<std::uint32_t>(at / asset_part_bytes));
            if (!part && part.error().code != Errc::not_found) return part.error();
            if (!part || part->size() <= at % asset_part_bytes) {
                return make_error(Errc::damaged, "the store has lost the asset {} from byte {} on", id, at);
            }
            const auto rest = std::span{*part}.subspan(at % asset_part_bytes);
            const auto wanted = rest.first(std::min(rest.size(), count - bytes.size()));
            bytes.insert(bytes.end(), wanted.begin(), wanted.end());
        }
        return bytes;
    }

    Status remove(const std::vector<ListedAsset>& assets) override {
        DIORAMA_LET(unfinished, unfinished_assets());
        SmallCommits commits{store_};
        for (const ListedAsset& asset : assets) DIORAMA_TRY(commits.add(store::DropAsset{asset.id}, asset.info.size));
        for (const AssetId& id : unfinished) DIORAMA_TRY(commits.add(store::DropAsset{id}, asset_part_bytes));
        return commits.finish();
    }

private:
    Result<std::vector<AssetId>> unfinished_assets() {
        DIORAMA_LET(snapshot, store_.read());
        return snapshot->unfinished_assets();
    }

    store::Store& store_;
};

}  // namespace

std::vector<ListedAsset> listed_as(const std::vector<store::AssetRow>& rows) {
    std::vector<ListedAsset> listed;
    listed.reserve(rows.size());
    for (const auto& row : rows) {
        listed.push_back({row.id, {static_cast<AssetKind>(row.kind), row.bytes, row.count, store::images_of(row)}});
    }
    return listed;
}

std::shared_ptr<AssetStore> make_durable_store(store::Store& store) { return std::make_shared<DurableStore>(store); }

}  // namespace diorama::server
