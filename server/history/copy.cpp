#include "server/history/copy.hpp"

#include "server/history/operations.hpp"
#include "server/journal/record_codec.hpp"
#include "server/journal/retention.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server {
namespace {

Status copy_entry(store::Snapshot& from, const store::Entry& entry, store::SmallCommits& to,
                  std::set<AssetId>& mentioned) {
    for (std::uint32_t index = 0; index < entry.parts; ++index) {
        DIORAMA_LET(blob, from.part(entry.key, index));
        DIORAMA_LET(piece, journal::decode_part(entry, index, blob));
        const auto bytes = blob.size();
        DIORAMA_TRY(to.add(store::Part{entry.key, index, std::move(blob)}, bytes));
        journal::Writes mentions;
        journal::add_mentions(mentions, entry.key, piece.record);
        for (auto& mention : mentions) {
            mentioned.insert(std::get<store::Mention>(mention).asset);
            to.add_to_last(std::move(mention));
        }
    }
    return to.add(entry, 0);
}

/// Returns the last position that it copied.
Result<store::Position> copy_series(store::Snapshot& from, const store::SceneRow& scene, store::Series series,
                                    store::SmallCommits& to, std::set<AssetId>& mentioned) {
    constexpr std::size_t entries_at_once = 1024;
    for (store::Position reached = 0;;) {
        DIORAMA_LET(entries,
                    from.entries({scene.uid, series, reached + 1}, store::Order::oldest_first, entries_at_once));
        if (entries.empty()) return reached;
        for (const auto& entry : entries) {
            const auto copied = copy_entry(from, entry, to, mentioned);
            if (copied) continue;
            const Error& cause = copied.error();
            if (cause.code != Errc::damaged && cause.code != Errc::not_found) return cause;
            return make_error(Errc::damaged, "scene {} is damaged at revision {}: {}", quote(scene.name),
                              raw(entry.revision), cause.message);
        }
        reached = entries.back().key.position;
    }
}

Status check_unserved(store::SharedStore& store) {
    DIORAMA_LET(census, store.census());
    for (const auto& member : census.members) {
        if (member.role == store::MemberRole::tool) continue;
        return make_error(Errc::conflict, "the daemon at {} is using the database; stop it first", quote(member.url));
    }
    return {};
}

/// Drops what an interrupted copy left, and refuses a store that holds more.
Status make_room(store::Store& store) {
    if (auto* shared = store.shared()) DIORAMA_TRY(check_unserved(*shared));
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(scenes, snapshot->scenes());
    DIORAMA_LET(tokens, snapshot->tokens());
    if (!tokens.empty() || std::ranges::any_of(scenes, &store::SceneRow::live)) {
        return Error{Errc::conflict, "the database already holds scenes or tokens; restore into an empty one"};
    }
    for (const auto& scene : scenes) DIORAMA_TRY(purge_hidden(store, scene.uid));
    return {};
}

/// Those that would outlast a restart.
Result<std::vector<store::SceneRow>> lasting_scenes(store::Snapshot& snapshot) {
    DIORAMA_LET(rows, snapshot.scenes());
    std::erase_if(rows, [](const store::SceneRow& row) {
        const auto scene = journal::decode_scene(row);
        return scene && (!row.live || scene->info.settings.in_memory);
    });
    return std::move(rows);
}

}  // namespace

Result<std::set<AssetId>> copy_history(store::Snapshot& from, const store::SceneRow& scene, store::SmallCommits& to) {
    const auto settings = journal::decode_scene(scene);
    if (!settings) {
        return make_error(Errc::damaged, "scene {} is damaged in its settings: {}", quote(scene.name),
                          settings.error().message);
    }
    DIORAMA_TRY(to.add(journal::encode_scene(*settings, false), 0));
    std::set<AssetId> mentioned;
    DIORAMA_LET(last_checkpoint, copy_series(from, scene, store::Series::checkpoints, to, mentioned));
    DIORAMA_LET(last_record, copy_series(from, scene, store::Series::journal, to, mentioned));
    // The copy keeps a head of its own, and would pass for whole.
    if (std::max(last_checkpoint, last_record) != scene.head) {
        return make_error(Errc::damaged, "scene {} is damaged: its journal ends before record {}", quote(scene.name),
                          scene.head);
    }
    DIORAMA_LET(versions, from.versions(scene.uid));
    for (auto& version : versions) DIORAMA_TRY(to.add(std::move(version), 0));
    return mentioned;
}

Status copy_assets(store::Snapshot& from, std::vector<store::AssetRow> assets, store::SmallCommits& to) {
    // Images go before the surfaces that need them.
    std::ranges::partition(assets, [](const store::AssetRow& asset) { return asset.refers_to.empty(); });
    for (auto& asset : assets) {
        DIORAMA_LET(bytes, verified_asset(from, asset));
        DIORAMA_TRY(to.add_asset_parts(asset.id, bytes));
        to.add_to_last(std::move(asset));
    }
    return {};
}

Result<std::vector<store::Write>> tokens_of(store::Snapshot& from, const std::set<store::SceneUid>& scenes,
                                            const std::set<AssetId>& assets) {
    DIORAMA_LET(tokens, from.tokens());
    DIORAMA_LET(holdings, from.holdings());
    journal::Writes writes;
    std::set<TokenId> copied;
    for (const auto& token : tokens) {
        if (!scenes.contains(token.scene)) continue;
        copied.insert(token.id);
        writes.emplace_back(token);
    }
    for (const auto& holding : holdings) {
        if (copied.contains(holding.token) && assets.contains(holding.asset)) writes.emplace_back(holding);
    }
    return writes;
}

Status purge_hidden(store::Store& store, store::SceneUid scene) {
    for (;;) {
        const auto drops = journal::plan_purge(store, scene);
        if (!drops) return drops.error().code == Errc::not_found ? Status{} : drops.error();
        if (drops->empty()) return {};
        const auto dropped = store.commit(*drops);
        if (dropped) continue;
        if (!store::is_fenced(dropped.error())) return dropped.error();
        return Error{Errc::locked, "another move or restore is under way, or ended less than a few seconds ago"};
    }
}

Status copy_store(store::Store& from, store::Store& to) {
    DIORAMA_TRY(make_room(to));
    DIORAMA_LET(snapshot, from.read());
    DIORAMA_LET(scenes, lasting_scenes(*snapshot));
    DIORAMA_LET(assets, snapshot->assets());
    std::set<store::SceneUid> scene_ids{store::SceneUid{}};
    for (const auto& scene : scenes) scene_ids.insert(scene.uid);
    std::set<AssetId> asset_ids;
    for (const auto& asset : assets) asset_ids.insert(asset.id);

    store::SmallCommits commits{to};
    for (const auto& scene : scenes) DIORAMA_TRY(copy_history(*snapshot, scene, commits));
    DIORAMA_TRY(copy_assets(*snapshot, std::move(assets), commits));
    DIORAMA_TRY(commits.finish());

    DIORAMA_LET(unveiling, tokens_of(*snapshot, scene_ids, asset_ids));
    unveiling.insert(unveiling.end(), scenes.begin(), scenes.end());
    DIORAMA_TRY(to.commit(unveiling));
    // If this fails, the first daemon loads the scenes without being asked.
    if (auto* shared = to.shared()) {
        static_cast<void>(shared->release(std::vector<store::SceneUid>{scene_ids.begin(), scene_ids.end()}, false));
    }
    return {};
}

}  // namespace diorama::server
