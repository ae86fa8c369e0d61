#include <mutex>
#include <unordered_map>

#include "protocol/support.hpp"
#include "server/assets/asset_store.hpp"

namespace diorama::server {
namespace {

class MemoryStore final : public AssetStore {
public:
    Result<std::vector<ListedAsset>> list() override {
        const std::scoped_lock lock{mutex_};
        std::vector<ListedAsset> listed;
        listed.reserve(assets_.size());
        for (const auto& [id, asset] : assets_) listed.push_back({id, asset->info});
        return listed;
    }

    Status add(std::vector<NewAsset> assets) override {
        const std::scoped_lock lock{mutex_};
        std::size_t total = bytes_;
        for (const NewAsset& asset : assets) total += asset.bytes.size();
        DIORAMA_TRY(check_limit(total, memory_store_bytes, "bytes of assets in memory"));
        for (NewAsset& asset : assets) {
            auto& place = assets_[asset.id];
            if (place) continue;
            bytes_ += asset.bytes.size();
            place = std::make_shared<const NewAsset>(std::move(asset));
        }
        return {};
    }

    Result<Bytes> read(const AssetId& id, std::uint64_t offset, std::size_t count) override {
        std::unique_lock lock{mutex_};
        const auto found = assets_.find(id);
        if (found == assets_.end()) return make_error(Errc::not_found, "the asset {} has just been collected", id);
        const auto asset = found->second;
        lock.unlock();
        const auto range = std::span{asset->bytes}.subspan(offset, count);
        return Bytes{range.begin(), range.end()};
    }

    Status remove(const std::vector<ListedAsset>& assets) override {
        const std::scoped_lock lock{mutex_};
        for (const ListedAsset& asset : assets) bytes_ -= assets_.erase(asset.id) * asset.info.size;
        return {};
    }

private:
    std::mutex mutex_;
    std::unordered_map<AssetId, std::shared_ptr<const NewAsset>> assets_;
    std::size_t bytes_ = 0;
};

}  // namespace

std::shared_ptr<AssetStore> make_memory_store() { return std::make_shared<MemoryStore>(); }

}  // namespace diorama::server
