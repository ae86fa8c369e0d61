#include "tests/unit/store/faulty_store.hpp"

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

using namespace store;

Error failure() { return {Errc::unavailable, std::string{FaultyStore::cause}}; }

}  // namespace

class FaultyStore::FaultySnapshot final : public Snapshot {
public:
    FaultySnapshot(FaultyStore& store, std::unique_ptr<Snapshot> inner) : store_{store}, inner_{std::move(inner)} {}

    Result<std::vector<SceneRow>> scenes() override { return or_fault(inner_->scenes()); }
    Result<SceneRow> scene(SceneUid uid) override { return or_fault(inner_->scene(uid)); }
    Result<std::vector<Entry>> entries(const Range& range, Order order, std::size_t most) override {
        return or_fault(inner_->entries(range, order, most));
    }
    Result<Blob> part(const EntryKey& key, std::uint32_t index) override { return or_fault(inner_->part(key, index)); }
    Result<std::vector<VersionRow>> versions(SceneUid scene) override { return or_fault(inner_->versions(scene)); }
    Result<std::vector<AssetRow>> assets() override { return or_fault(inner_->assets()); }
    Result<Blob> asset_part(const AssetId& id, std::uint32_t index) override {
        return or_fault(inner_->asset_part(id, index));
    }
    Result<std::vector<AssetId>> unfinished_assets() override { return or_fault(inner_->unfinished_assets()); }
    Result<std::vector<AssetId>> mentioned_assets(bool attached_only) override {
        return or_fault(inner_->mentioned_assets(attached_only));
    }
    Result<std::vector<AssetId>> attached_assets(SceneUid scene) override {
        return or_fault(inner_->attached_assets(scene));
    }
    Result<std::vector<TokenRow>> tokens() override { return or_fault(inner_->tokens()); }
    Result<std::vector<Holding>> holdings() override { return or_fault(inner_->holdings()); }

private:
    template <class T>
    Result<T> or_fault(Result<T> result) {
        if (store_.next_fault() != Fault::none) return failure();
        return result;
    }

    FaultyStore& store_;
    std::unique_ptr<Snapshot> inner_;
};

void FaultyStore::plan(Plan plan) {
    const std::scoped_lock lock{mutex_};
    plan_ = std::move(plan);
}

void FaultyStore::stall(bool stalled) {
    const std::scoped_lock lock{mutex_};
    stalled_ = stalled;
    freed_.notify_all();
}

std::size_t FaultyStore::stalled_commits() const {
    const std::scoped_lock lock{mutex_};
    return stalled_commits_;
}

Result<std::unique_ptr<Snapshot>> FaultyStore::read() {
    if (next_fault() != Fault::none) return failure();
    DIORAMA_LET(snapshot, inner_->read());
    return std::unique_ptr<Snapshot>{std::make_unique<FaultySnapshot>(*this, std::move(snapshot))};
}

Status FaultyStore::commit(std::span<const Write> writes) {
    {
        std::unique_lock lock{mutex_};
        ++stalled_commits_;
        freed_.wait(lock, [&] { return !stalled_; });
        --stalled_commits_;
    }
    const auto fault = next_fault(writes);
    if (fault != Fault::before) DIORAMA_TRY(inner_->commit(writes));
    if (fault != Fault::none) return failure();
    return {};
}

Fault FaultyStore::next_fault(std::span<const Write> writes) {
    const std::scoped_lock lock{mutex_};
    return plan_ ? plan_(writes) : Fault::none;
}

}  // namespace diorama::server
