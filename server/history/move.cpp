#include "server/history/move.hpp"

#include "server/history/copy.hpp"
#include "server/journal/record_codec.hpp"
#include "server/store/rows.hpp"
#include "server/store/shared_assets.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server {
namespace {

using journal::Writes;
using store::SceneRow;
using store::SceneUid;
using store::Store;

/// Those of `ids` that the store has. A cluster starts their grace time again.
Result<std::set<AssetId>> present_assets(Store& store, const std::set<AssetId>& ids) {
    if (auto* shared = store.shared()) {
        DIORAMA_LET(kept, shared->assets().keep({ids.begin(), ids.end()}));
        return std::set<AssetId>{kept.begin(), kept.end()};
    }
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(rows, snapshot->assets());
    std::set<AssetId> present;
    for (const auto& row : rows) {
        if (ids.contains(row.id)) present.insert(row.id);
    }
    return present;
}

/// The copy stays hidden. Returns the assets that it has with it.
Result<std::set<AssetId>> copy_hidden(Store& from, Store& to, SceneUid scene) {
    DIORAMA_LET(snapshot, from.read());
    DIORAMA_LET(row, snapshot->scene(scene));
    store::SmallCommits commits{to};
    DIORAMA_LET(needed, copy_history(*snapshot, row, commits));
    // The assets come last, when the mentions keep them from being collected.
    DIORAMA_TRY(commits.finish());

    DIORAMA_LET(assets, snapshot->assets());
    for (const auto& asset : assets) {
        if (!needed.contains(asset.id)) continue;
        for (auto& image : store::images_of(asset)) needed.insert(std::move(image));
    }
    DIORAMA_LET(present, present_assets(to, needed));
    std::erase_if(assets, [&](const auto& asset) { return !needed.contains(asset.id) || present.contains(asset.id); });
    for (const auto& asset : assets) present.insert(asset.id);
    DIORAMA_TRY(copy_assets(*snapshot, std::move(assets), commits));
    DIORAMA_TRY(commits.finish());
    return std::move(present);
}

Result<Moved> copy_and_reveal(Store& from, Store& to, const StoredScene& scene) {
    DIORAMA_LET(assets, copy_hidden(from, to, scene.uid));
    Moved moved{verify_scene(to, scene.uid), assets.size()};
    DIORAMA_TRY(moved.scene.outcome);
    // As of now, so that a token which was revoked meanwhile stays behind.
    DIORAMA_LET(snapshot, from.read());
    DIORAMA_LET(writes, tokens_of(*snapshot, {scene.uid}, assets));
    moved.tokens = static_cast<std::size_t>(std::ranges::count_if(
        writes, [](const auto& write) { return std::holds_alternative<store::TokenRow>(write); }));
    writes.emplace_back(journal::encode_scene(scene, true));
    DIORAMA_TRY(to.commit(writes));
    return moved;
}

/// Keeps a cluster's daemons away from a scene, for as long as it lives.
class Custody {
public:
    Custody(Store& store, SceneUid scene) : shared_{store.shared()}, scene_{scene} {}
    Custody(const Custody&) = delete;
    Custody& operator=(const Custody&) = delete;

    // If this fails, the lease's end does the same.
    ~Custody() {
        if (shared_) static_cast<void>(shared_->release({&scene_, 1}, false));
    }

    Status take() {
        if (!shared_) return {};
        DIORAMA_LET(claimed, shared_->claim(scene_));
        if (claimed.owner == shared_->self()) return {};
        return make_error(Errc::locked,
                          "the scene {} is in use; it is free once its clients have gone and it has been unloaded, or "
                          "a few seconds after its daemon or another move has ended",
                          quote(claimed.scene.name));
    }

private:
    store::SharedStore* shared_;
    SceneUid scene_;
};

struct Fingerprint {
    std::vector<store::Entry> last;
    std::vector<store::VersionRow> versions;

    bool operator==(const Fingerprint&) const = default;
};

Result<Fingerprint> fingerprint(Store& store, SceneUid scene) {
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(last, snapshot->entries({scene}, store::Order::newest_first, 1));
    DIORAMA_LET(versions, snapshot->versions(scene));
    return Fingerprint{std::move(last), std::move(versions)};
}

/// `to` has a scene of this name, which will do only if an earlier move left it there.
Result<Moved> adopt(Store& from, Store& to, const StoredScene& scene, const SceneRow& found) {
    if (found.uid != scene.uid) {
        return make_error(Errc::conflict, "the other store already has a scene named {}", quote(found.name));
    }
    DIORAMA_LET(original, fingerprint(from, scene.uid));
    DIORAMA_LET(copy, fingerprint(to, scene.uid));
    if (original != copy) {
        return make_error(Errc::conflict, "both stores have the scene {}, and they differ; delete one of the two",
                          quote(found.name));
    }
    Moved moved{verify_scene(to, scene.uid)};
    DIORAMA_TRY(moved.scene.outcome);
    return moved;
}

Result<Moved> copy_scene(Store& from, Store& to, const StoredScene& scene) {
    const auto found = find_scene(to, scene.info.name);
    if (found) return adopt(from, to, scene, *found);
    if (found.error().code != Errc::not_found) return found.error();

    DIORAMA_TRY(purge_hidden(to, scene.uid));
    const Custody created{to, scene.uid};
    auto moved = copy_and_reveal(from, to, scene);
    if (!moved) static_cast<void>(purge_hidden(to, scene.uid));  // Or else the next move does, or the next daemon.
    return moved;
}

}  // namespace

Result<SceneRow> find_scene(Store& store, const std::string& name) {
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(rows, snapshot->scenes());
    const auto found = std::ranges::find_if(rows, [&](const SceneRow& row) { return row.live && row.name == name; });
    if (found == rows.end()) return make_error(Errc::not_found, "no scene is named {}", quote(name));
    return std::move(*found);
}

Result<Moved> move_scene(Store& from, Store& to, const std::string& name) {
    if (from.shared() && to.shared() && from.shared()->cluster_key() == to.shared()->cluster_key()) {
        return invalid("the two stores are the same one, or one was restored from the other");
    }
    DIORAMA_LET(row, find_scene(from, name));
    DIORAMA_LET(scene, journal::decode_scene(row));
    if (scene.info.settings.in_memory) {
        return make_error(Errc::conflict, "the scene {} is kept only in memory", quote(name));
    }
    Custody original{from, scene.uid};
    DIORAMA_TRY(original.take());
    DIORAMA_LET(moved, copy_scene(from, to, scene));
    if (const auto hidden = from.commit(Writes{journal::encode_scene(scene, false)}); !hidden) {
        return make_error(hidden.error().code, "the scene was copied, but the original may remain; move it again: {}",
                          hidden.error().message);
    }
    DIORAMA_TRY(purge_hidden(from, scene.uid));
    return std::move(moved);
}

}  // namespace diorama::server
