#include "server/asset_service/collector.hpp"

#include <spdlog/spdlog.h>

#include "server/asset_service/shared_catalogue.hpp"
#include "server/owner/asset_uses.hpp"
#include "server/owner/scene_owner.hpp"
#include "server/store/store.hpp"

namespace diorama::server {
namespace {

using std::chrono::milliseconds;

constexpr int passes_in_a_grace_time = 4;
constexpr milliseconds shortest_interval{20};

/// A scene in memory gives all of itself. A stored one gives nothing, once the store has all of it.
using SceneReport = Result<std::optional<Checkpoint>>;

/// Carries a report from a scene's thread to the collector, which may have stopped waiting.
class ReportSlot {
public:
    void fill(SceneReport report) {
        const std::scoped_lock lock{mutex_};
        report_.emplace(std::move(report));
        filled_.notify_one();
    }

    SceneReport wait(const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        if (!filled_.wait_for(lock, stop, limits::silence_time, [&] { return report_.has_value(); }) || !report_) {
            return Error{Errc::unavailable, "a scene did not say which assets it uses"};
        }
        return std::move(*report_);
    }

private:
    std::mutex mutex_;
    std::condition_variable_any filled_;
    std::optional<SceneReport> report_;
};

SceneReport ask_scene(SceneLease& scene, const std::stop_token& stop) {
    const auto slot = std::make_shared<ReportSlot>();
    scene.post([slot](SceneOwner& owner) {
        if (owner.info().settings.in_memory) return slot->fill(std::optional{owner.authority().checkpoint()});
        owner.when_durable([slot, &owner](const Status& stored) {
            // A closed scene has been deleted, or was unloaded with nothing left to write.
            if (stored || owner.closed()) return slot->fill(std::optional<Checkpoint>{});
            slot->fill(stored.error());
        });
    });
    return slot->wait(stop);
}

void add_scene(AssetUses& uses, const Checkpoint& scene) {
    uses.add(scene.rest);
    scene.state.walk(protocol::root_slot, [&](protocol::Slot slot) {
        uses.add(*scene.state.entities[slot]);
        return true;
    });
}

Result<std::vector<AssetId>> mentioned_in(store::Store* store) {
    // A shared store looks for itself.
    if (store == nullptr || store->shared()) return std::vector<AssetId>{};
    DIORAMA_LET(snapshot, store->read());
    return snapshot->mentioned_assets(false);
}

}  // namespace

AssetCollector::AssetCollector(AssetRights& rights, Uploads& uploads, Directory& directory, store::Store* store)
    : rights_{rights}, library_{rights.library()}, uploads_{uploads}, directory_{directory}, store_{store} {}

AssetCollector::~AssetCollector() = default;

Result<std::unique_ptr<AssetCollector>> AssetCollector::start(AssetRights& rights, Uploads& uploads,
                                                              Directory& directory, store::Store* store,
                                                              milliseconds grace) {
    std::unique_ptr<AssetCollector> collector{new AssetCollector{rights, uploads, directory, store}};
    if (store != nullptr && store->shared()) {
        DIORAMA_LET(shared, SharedCatalogue::open(rights, *store->shared()));
        collector->shared_ = std::move(shared);
    }
    collector->thread_ =
        std::jthread{[self = collector.get(), grace](const std::stop_token& stop) { self->run(stop, grace); }};
    return collector;
}

void AssetCollector::run(const std::stop_token& stop, milliseconds grace) {
    const auto interval =
        std::clamp<milliseconds>(grace / passes_in_a_grace_time, shortest_interval, Uploads::idle_time);
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
        uploads_.drop_idle(Instant::clock::now());
        const auto collected = collect(stop, grace);
        rights_.prune();
        if (!collected && !stop.stop_requested()) spdlog::warn("cannot collect assets: {}", collected.error().message);
    }
}

Status AssetCollector::collect(const std::stop_token& stop, milliseconds grace) {
    const auto used = [&] { return find_used(stop); };
    if (shared_) return shared_->collect(used, grace);
    DIORAMA_LET(removed, library_.collect(used));
    if (removed > 0) spdlog::info("removed {} assets that nothing refers to", removed);
    return {};
}

Result<std::vector<AssetId>> AssetCollector::find_used(const std::stop_token& stop) {
    if (!shared_ && library_.totals().assets == 0) return std::vector<AssetId>{};
    AssetUses uses;
    for (const SharedLease& scene : directory_.loaded()) {
        DIORAMA_LET(whole, ask_scene(*scene, stop));
        if (whole) add_scene(uses, *whole);
    }
    DIORAMA_LET(used, mentioned_in(store_));
    used.insert(used.end(), uses.attached.begin(), uses.attached.end());
    used.insert(used.end(), uses.planned.begin(), uses.planned.end());
    return std::move(used);
}

}  // namespace diorama::server
