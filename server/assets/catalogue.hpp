// Which assets exist, and when each was last wanted.
#pragma once

#include <mutex>
#include <unordered_map>

#include "protocol/support.hpp"
#include "server/assets/asset_store.hpp"

namespace diorama::server {

/// Any thread may call it, and no call waits for the disk.
class Catalogue {
public:
    static constexpr std::size_t assets_max = 4'000'000;

    explicit Catalogue(Metrics* metrics) : metrics_{metrics} {}

    /// They count as touched.
    void add(std::vector<ListedAsset> assets);
    /// Another daemon has added them, so this is no touch.
    void learn(std::vector<ListedAsset> assets);
    [[nodiscard]] std::optional<AssetInfo> find(const AssetId& id) const;
    std::optional<AssetInfo> touch(const AssetId& id);

    /// Takes out the assets that were last touched before `time`, and that no remaining Surface refers to.
    /// Surfaces come first, so that removing them in order never leaves one without its images.
    std::vector<ListedAsset> take_untouched_since(Instant time);
    /// Returns those of `ids` that stay.
    std::vector<AssetId> remove_untouched_since(const std::vector<AssetId>& ids, Instant time);
    [[nodiscard]] std::vector<AssetId> touched_since(Instant time) const;

    [[nodiscard]] AssetLibrary::Totals totals() const;

private:
    struct Entry {
        AssetInfo info;
        Instant touched;
    };

    void count(const AssetInfo& info, std::int64_t sign);

    Metrics* metrics_;
    mutable std::mutex mutex_;
    std::unordered_map<AssetId, Entry> entries_;
    std::int64_t bytes_ = 0;
};

}  // namespace diorama::server
