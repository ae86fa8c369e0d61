#include "server/asset_service/durable_assets.hpp"

#include "protocol/assets/references.hpp"
#include "protocol/support.hpp"
#include "server/store/store.hpp"

namespace diorama::server {
namespace {

using store::asset_part_bytes;

/// Gathers writes into commits small enough to hold up no scene's acknowledgement for long.
class SmallCommits {
public:
    explicit SmallCommits(store::Store& store) : store_{store} {}

    /// Commits what came before, if this would make too much.
    Status add(store::Write write, std::uint64_t bytes) {
        if (bytes_ + bytes > commit_bytes) DIORAMA_TRY(finish());
        writes_.push_back(std::move(write));
        bytes_ += bytes + row_bytes;
        return {};
    }
    void add_to_last(store::Write write) { writes_.push_back(std::move(write)); }

    Status finish() {
        bytes_ = 0;
        return writes_.empty() ? Status{} : store_.commit(std::exchange(writes_, {}));
    }

private:
    static constexpr std::size_t commit_bytes = 3 * asset_part_bytes;
    static constexpr std::size_t row_bytes = 1024;

    store::Store& store_;
    std::vector<store::Write> writes_;
    std::uint64_t bytes_ = 0;
};

store::AssetRow row_of(const ListedAsset& asset) {
    store::AssetRow row{asset.id, raw(asset.info.kind), asset.info.size, asset.info.count};
    for (const AssetId& id : asset.info.refers_to) row.refers_to += id;
    return row;
}

ListedAsset listed_as(const store::AssetRow& row) {
    ListedAsset asset{row.id, {static_cast<AssetKind>(row.kind), row.bytes, row.count}};
    for (std::size_t at = 0; at < row.refers_to.size(); at += protocol::asset_id_length) {
        asset.info.refers_to.push_back(row.refers_to.substr(at, protocol::asset_id_length));
    }
    return asset;
}

class DurableStore final : public AssetStore {
public:
    explicit DurableStore(store::Store& store) : store_{store} {}

    Result<std::vector<ListedAsset>> list() override {
        DIORAMA_LET(snapshot, store_.read());
        DIORAMA_LET(rows, snapshot->assets());
        std::vector<ListedAsset> listed;
        listed.reserve(rows.size());
        for (const auto& row : rows) listed.push_back(listed_as(row));
        return listed;
    }

    /// Parts count for nothing until the last commit, which has all the rows.
    Status add(std::vector<NewAsset> assets) override {
        SmallCommits commits{store_};
        for (NewAsset& asset : assets) {
            const Bytes bytes = std::move(asset.bytes);
            std::uint32_t index = 0;
            for (std::span rest{bytes}; !rest.empty();) {
                const auto part = rest.first(std::min(rest.size(), asset_part_bytes));
                DIORAMA_TRY(commits.add(store::AssetPart{asset.id, index++, {part.begin(), part.end()}}, part.size()));
                rest = rest.subspan(part.size());
            }
        }
        for (const NewAsset& asset : assets) commits.add_to_last(row_of(asset));
        return commits.finish();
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

std::shared_ptr<AssetStore> make_durable_store(store::Store& store) { return std::make_shared<DurableStore>(store); }

}  // namespace diorama::server
