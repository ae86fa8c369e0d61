#include "server/cluster/steward.hpp"

#include <spdlog/spdlog.h>

#include "server/cluster/census.hpp"
#include "server/host/scene_checks.hpp"
#include "server/journal/record_codec.hpp"

namespace diorama::server {
namespace {

/// One with damaged settings keeps its name, and loading it tells what is wrong.
StoredScene scene_in(const store::SceneRow& row) {
    auto scene = journal::decode_scene(row);
    return scene ? std::move(*scene) : StoredScene{{.name = row.name}, row.uid};
}

}  // namespace

void Steward::begin(HomeDirectory& directory, Storage& storage) {
    storage_ = &storage;
    directory_ = &directory;
}

Status Steward::check_room() const {
    DIORAMA_TRY(tenure_.check());
    return tenure_.takes_scenes() ? Status{} : scene_moving();
}

Result<std::vector<SceneInfo>> Steward::list() {
    DIORAMA_LET(stored, storage_->list());
    std::vector<SceneInfo> scenes;
    scenes.reserve(stored.size());
    for (StoredScene& scene : stored) scenes.push_back(std::move(scene.info));
    std::ranges::sort(scenes, {}, &SceneInfo::name);
    return scenes;
}

Result<StoredScene> Steward::find(const std::string& name) {
    DIORAMA_LET(found, look_up(store_, name));
    return scene_in(found.scene);
}

Result<StoredScene> Steward::claim(const std::string& name) {
    DIORAMA_TRY(tenure_.check());
    const store::MemberId self{raw(tenure_.id())};
    DIORAMA_LET(found, look_up(store_, name));
    DIORAMA_TRY(check_room());
    if (found.owner != store::MemberId{} && found.owner != self) return scene_moving();
    const auto claimed = store_.claim(found.scene.uid);
    if (!claimed && claimed.error().code == Errc::unavailable) return claimed.error();
    if (!claimed || claimed->owner != self) return scene_moving();

    StoredScene scene = scene_in(claimed->scene);
    if (scene.info.settings.in_memory) {
        // It ended with its owner, and only its name is left.
        DIORAMA_TRY(storage_->remove(scene.uid));
        return no_such_scene(name);
    }
    if (found.wanted && found.owner != self) {
        spdlog::info("took over scene {}", quote(name));
        metrics_.scenes_taken.add();
    }
    return scene;
}

void Steward::release(const StoredScene& scene, bool was_running) {
    // After a failure the scene is a stray.
    const auto released = store_.release({&scene.uid, 1}, was_running);
    if (!released) spdlog::warn("cannot release scene {}: {}", quote(scene.info.name), released.error().message);
}

std::uint64_t Steward::weigh() const {
    const Directory* directory = directory_;
    if (directory == nullptr) return 0;
    std::uint64_t weight = 0;
    for (const auto& scene : directory->report()) weight += weight_of(scene.gauges);
    return weight;
}

void Steward::on_picture(const ClusterPicture& picture) {
    const Directory* directory = directory_;
    if (directory == nullptr || !tenure_.check()) return;
    settle_strays(picture, *directory);
    if (!tenure_.awaits_others()) {
        for (const std::string& scene : picture.orphans_for(tenure_.id())) take_over(scene);
    }

    std::unique_lock lock{mutex_};
    const auto unloaded = std::exchange(unloaded_, {});
    lock.unlock();
    for (const std::string& scene : unloaded) {
        const auto owner = picture.owners.find(scene);
        if (owner != picture.owners.end() && owner->second == tenure_.id()) take_over(scene);
    }
}

/// A claim that failed may have been made all the same, and a release that failed may not have been.
void Steward::settle_strays(const ClusterPicture& picture, const Directory& directory) {
    std::set<std::string> strays;
    for (const auto& [scene, owner] : picture.owners) {
        if (owner == tenure_.id()) strays.insert(strays.end(), scene);
    }
    for (const SceneInfo& held : directory.list()) strays.erase(held.name);

    std::unique_lock lock{mutex_};
    const auto earlier = std::exchange(strays_, strays);
    lock.unlock();
    for (const std::string& scene : strays) {
        // One picture alone may be older than a release.
        if (!earlier.contains(scene)) continue;
        if (!tenure_.draining()) {
            take_over(scene);
        } else if (const auto found = find(scene)) {
            release(*found, true);
        }
    }
}

void Steward::take_over(const std::string& scene) {
    if (const std::scoped_lock lock{mutex_}; !taking_.insert(scene).second) return;
    directory_.load()->open(scene, std::nullopt, [this, scene](const Result<SharedLease>& opened) {
        const std::scoped_lock lock{mutex_};
        taking_.erase(scene);
        if (!opened && opened.error().code == Errc::unavailable) unloaded_.insert(scene);
    });
}

void Steward::drop_scenes(const Error& cause, const std::function<void()>& dropped) {
    HomeDirectory* directory = directory_;
    if (directory == nullptr) return dropped();
    directory->give_up(Parting::lost, cause, [dropped](const Status& /*nothing is saved*/) { dropped(); });
}

void Steward::drain(const std::function<void(Status)>& done) {
    if (!tenure_.draining()) spdlog::info("draining");
    // If the others cannot be told, they find out when they are turned away.
    static_cast<void>(tenure_.begin_draining());
    HomeDirectory* directory = directory_;
    if (directory == nullptr) return done({});
    directory->give_up(Parting::handed_over, scene_moving(), done);
}

}  // namespace diorama::server
