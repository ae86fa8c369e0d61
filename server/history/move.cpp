#include "server/history/move.hpp"

#include <set>

#include "server/journal/retention.hpp"
#include "server/store/rows.hpp"
#include "server/store/shared_assets.hpp"
#include "server/store/shared_store.hpp"
#include "server/store/small_commits.hpp"

namespace diorama::server {
namespace {

using journal::Writes;
using store::SceneRow;
using store::SceneUid;
using store::Store;

/// Copies one scene, which stays hidden, and verifies the copy.
class SceneCopy {
public:
    SceneCopy(store::Snapshot& from, Store& to, StoredScene scene) : from_{from}, to_{to}, scene_{std::move(scene)} {}

    Result<Moved> run() {
        DIORAMA_TRY(to_.commit(Writes{journal::encode_scene(scene_, false)}));
        DIORAMA_TRY(copy_entries(store::Series::checkpoints));
        DIORAMA_TRY(copy_entries(store::Series::journal));
        DIORAMA_LET(versions, from_.versions(scene_.uid));
        for (auto& version : versions) DIORAMA_TRY(commits_.add(std::move(version), 0));
        // Last, when the mentions keep them from being collected.
        DIORAMA_TRY(commits_.finish());
        DIORAMA_TRY(copy_assets());
        DIORAMA_TRY(commits_.finish());

        moved_.scene = verify_scene(to_, scene_.uid);
        DIORAMA_TRY(moved_.scene.outcome);
        DIORAMA_TRY(reveal());
        return moved_;
    }

private:
    Status copy_entries(store::Series series) {
        constexpr std::size_t page_entries = 1024;
        for (store::Range rest{scene_.uid, series};;) {
            DIORAMA_LET(entries, from_.entries(rest, store::Order::oldest_first, page_entries));
            if (entries.empty()) return {};
            for (const auto& entry : entries) DIORAMA_TRY(copy_entry(entry));
            rest.first = entries.back().key.position + 1;
        }
    }

    Status copy_entry(const store::Entry& entry) {
        for (std::uint32_t index = 0; index < entry.parts; ++index) {
            DIORAMA_LET(blob, from_.part(entry.key, index));
            DIORAMA_LET(piece, journal::decode_part(entry, index, blob));
            Writes mentions;
            journal::add_mentions(mentions, entry.key, piece.record);
            for (auto& mention : mentions) {
                assets_.insert(std::get<store::Mention>(mention).asset);
                commits_.add_to_last(std::move(mention));
            }
            const auto bytes = blob.size();
            DIORAMA_TRY(commits_.add(store::Part{entry.key, index, std::move(blob)}, bytes));
        }
        return commits_.add(entry, 0);
    }

    Status copy_assets() {
        DIORAMA_LET(rows, from_.assets());
        for (const auto& row : rows) {
            if (!assets_.contains(row.id)) continue;
            for (auto& image : store::images_of(row)) assets_.insert(std::move(image));
        }
        std::erase_if(rows, [&](const store::AssetRow& row) { return !assets_.contains(row.id); });
        assets_.clear();
        for (const auto& row : rows) assets_.insert(row.id);
        moved_.assets = rows.size();

        DIORAMA_LET(present, present_assets());
        // Images go before the surfaces that need them.
        std::ranges::partition(rows, [](const store::AssetRow& row) { return row.refers_to.empty(); });
        for (const auto& row : rows) {
            if (present.contains(row.id)) continue;
            DIORAMA_LET(bytes, verified_asset(from_, row));
            DIORAMA_TRY(commits_.add_asset_parts(row.id, bytes));
            commits_.add_to_last(row);
        }
        return {};
    }

    Result<std::set<AssetId>> present_assets() {
        if (auto* shared = to_.shared()) {
            DIORAMA_LET(kept, shared->assets().keep({assets_.begin(), assets_.end()}));
            return std::set<AssetId>{kept.begin(), kept.end()};
        }
        DIORAMA_LET(snapshot, to_.read());
        DIORAMA_LET(rows, snapshot->assets());
        std::set<AssetId> present;
        for (auto& row : rows) present.insert(std::move(row.id));
        return present;
    }

    Status reveal() {
        DIORAMA_LET(tokens, from_.tokens());
        DIORAMA_LET(holdings, from_.holdings());
        Writes writes{journal::encode_scene(scene_, true)};
        std::set<TokenId> own;
        for (const auto& token : tokens) {
            if (token.scene != scene_.uid) continue;
            own.insert(token.id);
            writes.emplace_back(token);
        }
        for (const auto& holding : holdings) {
            if (own.contains(holding.token) && assets_.contains(holding.asset)) writes.emplace_back(holding);
        }
        moved_.tokens = own.size();
        return to_.commit(writes);
    }

    store::Snapshot& from_;
    Store& to_;
    StoredScene scene_;
    store::SmallCommits commits_{to_};
    std::set<AssetId> assets_;
    Moved moved_;
};

/// Does nothing to a live scene.
Status purge(Store& store, SceneUid scene) {
    for (;;) {
        auto drops = journal::plan_purge(store, scene);
        if (!drops) return drops.error().code == Errc::not_found ? Status{} : drops.error();
        if (drops->empty()) return {};
        DIORAMA_TRY(store.commit(*drops));
    }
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

    if (auto cleared = purge(to, scene.uid); !cleared) {
        if (!store::is_fenced(cleared.error())) return std::move(cleared).error();
        return Error{Errc::locked, "another move of the scene is under way, or ended less than a few seconds ago"};
    }
    // A copy of what is left of a damaged scene could pass for whole.
    DIORAMA_LET(timeline, journal::Timeline::open(from, scene.uid));
    DIORAMA_TRY(timeline.head());
    DIORAMA_LET(snapshot, from.read());
    const Custody created{to, scene.uid};
    auto moved = SceneCopy{*snapshot, to, scene}.run();
    if (!moved) static_cast<void>(purge(to, scene.uid));  // Or else the next move does, or the next daemon.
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
    DIORAMA_TRY(purge(from, scene.uid));
    return std::move(moved);
}

}  // namespace diorama::server
