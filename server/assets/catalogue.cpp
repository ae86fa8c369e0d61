#include "server/assets/catalogue.hpp"

#include <algorithm>
#include <unordered_set>

#include "server/metrics.hpp"

namespace diorama::server {

void Catalogue::add(std::vector<ListedAsset> assets) {
    const std::scoped_lock lock{mutex_};
    const Instant now = Instant::clock::now();
    for (ListedAsset& asset : assets) {
        const auto [entry, is_new] = entries_.insert_or_assign(std::move(asset.id), Entry{std::move(asset.info), now});
        if (is_new) count(entry->second.info, 1);
    }
}

void Catalogue::learn(std::vector<ListedAsset> assets) {
    const std::scoped_lock lock{mutex_};
    for (ListedAsset& asset : assets) {
        const auto [entry, is_new] =
            entries_.try_emplace(std::move(asset.id), Entry{std::move(asset.info), Instant::min()});
        if (is_new) count(entry->second.info, 1);
    }
}

std::optional<AssetInfo> Catalogue::find(const AssetId& id) const {
    const std::scoped_lock lock{mutex_};
    const auto found = entries_.find(id);
    if (found == entries_.end()) return std::nullopt;
    return found->second.info;
}

std::optional<AssetInfo> Catalogue::touch(const AssetId& id) {
    const std::scoped_lock lock{mutex_};
    const auto found = entries_.find(id);
    if (found == entries_.end()) return std::nullopt;
    found->second.touched = Instant::clock::now();
    return found->second.info;
}

std::vector<ListedAsset> Catalogue::take_untouched_since(Instant time) {
    const std::scoped_lock lock{mutex_};
    std::unordered_set<std::string_view> held;
    for (const auto& [id, entry] : entries_) {
        if (entry.touched >= time) held.insert(entry.info.refers_to.begin(), entry.info.refers_to.end());
    }
    std::vector<ListedAsset> taken;
    for (const auto& [id, entry] : entries_) {
        if (entry.touched < time && !held.contains(id)) taken.push_back({id, entry.info});
    }
    for (const ListedAsset& asset : taken) {
        entries_.erase(asset.id);
        count(asset.info, -1);
    }
    if (metrics_) metrics_->assets_collected.add(taken.size());
    std::ranges::partition(taken, [](const ListedAsset& asset) { return asset.info.kind == AssetKind::surface; });
    return taken;
}

std::vector<AssetId> Catalogue::remove_untouched_since(const std::vector<AssetId>& ids, Instant time) {
    const std::scoped_lock lock{mutex_};
    std::vector<AssetId> staying;
    for (const AssetId& id : ids) {
        const auto found = entries_.find(id);
        if (found == entries_.end()) continue;
        if (found->second.touched >= time) {
            staying.push_back(id);
            continue;
        }
        count(found->second.info, -1);
        entries_.erase(found);
        if (metrics_) metrics_->assets_collected.add();
    }
    return staying;
}

std::vector<AssetId> Catalogue::touched_since(Instant time) const {
    const std::scoped_lock lock{mutex_};
    std::vector<AssetId> ids;
    for (const auto& [id, entry] : entries_) {
        if (entry.touched >= time) ids.push_back(id);
    }
    return ids;
}

AssetLibrary::Totals Catalogue::totals() const {
    const std::scoped_lock lock{mutex_};
    return {entries_.size(), static_cast<std::uint64_t>(bytes_)};
}

void Catalogue::count(const AssetInfo& info, std::int64_t sign) {
    const std::int64_t bytes = sign * static_cast<std::int64_t>(info.size);
    bytes_ += bytes;
    if (!metrics_) return;
    metrics_->assets.add(sign);
    metrics_->asset_bytes.add(bytes);
}

}  // namespace diorama::server
