#include "server/history/operations.hpp"

#include <algorithm>
#include <set>

#include "protocol/support.hpp"
#include "server/history/copy.hpp"
#include "server/history/diff.hpp"
#include "server/journal/record_codec.hpp"
#include "server/journal/timeline.hpp"
#include "server/owner/authority.hpp"
#include "server/store/files.hpp"
#include "server/store/rows.hpp"

namespace diorama::server {
namespace {

namespace fs = std::filesystem;
using journal::Timeline;
using store::Entry;
using store::Position;
using store::Series;
using store::SqliteStore;

/// Walks a scene's history from its oldest checkpoint to its end.
class SceneCheck {
public:
    SceneCheck(Timeline& timeline, SceneFinding& finding) : timeline_{timeline}, finding_{finding} {}

    Status run() {
        DIORAMA_LET(head, timeline_.head());
        DIORAMA_LET(checkpoints, timeline_.checkpoints());
        for (const auto& checkpoint : checkpoints) {
            DIORAMA_TRY(replay_through(checkpoint.key.position));
            DIORAMA_TRY(start_from(checkpoint));
        }
        DIORAMA_TRY(replay_through(head));
        finding_.nodes = scene_->scene().state().node_count;
        return check_versions(checkpoints);
    }

private:
    /// The records may stop short, where history has been dropped, but may have no gap.
    Status replay_through(Position end) {
        const auto replay = [&](const Entry& entry) -> Result<bool> {
            if (entry.key.position != position_ + 1) return timeline_.gap_after(position_, finding_.revision);
            DIORAMA_TRY(timeline_.apply(entry, *scene_));
            ++finding_.records;
            reach(entry);
            return true;
        };
        return timeline_.each(Series::journal, position_ + 1, end, store::Order::oldest_first, replay);
    }

    Status start_from(const Entry& checkpoint) {
        auto loaded = std::make_unique<Authority>();
        DIORAMA_TRY(timeline_.apply(checkpoint, *loaded));
        if (position_ == checkpoint.key.position && !diff(scene_->scene().state(), loaded->scene().state()).empty()) {
            return timeline_.damage(checkpoint.revision, "its checkpoint differs from what its records lead to");
        }
        scene_ = std::move(loaded);
        reach(checkpoint);
        return {};
    }

    Status check_versions(const std::vector<Entry>& checkpoints) {
        DIORAMA_LET(versions, timeline_.versions());
        for (const auto& version : versions) {
            const auto is_it = [&](const Entry& entry) { return entry.key.position == version.position; };
            DIORAMA_LET(record, timeline_.first_from(Series::journal, version.position));
            if ((record && is_it(*record)) || std::ranges::any_of(checkpoints, is_it)) continue;
            return timeline_.damage(version.revision, fmt::format("the version {} is gone", quote(version.name)));
        }
        return {};
    }

    void reach(const Entry& entry) {
        position_ = entry.key.position;
        finding_.revision = entry.revision;
    }

    Timeline& timeline_;
    SceneFinding& finding_;
    std::unique_ptr<Authority> scene_ = std::make_unique<Authority>();
    Position position_ = 0;
};

Result<std::vector<store::SceneRow>> scene_rows(store::Store& store) {
    DIORAMA_LET(snapshot, store.read());
    return snapshot->scenes();
}

/// Nothing for a scene that is half made or deleted, which a running daemon may have done a moment ago.
std::optional<SceneFinding> check_scene(store::Store& store, const store::SceneRow& row) {
    SceneFinding finding{.name = row.name};
    auto timeline = Timeline::open(store, row.uid);
    if (timeline ? !timeline->row().live : timeline.error().code == Errc::not_found) return {};
    finding.outcome = timeline ? SceneCheck{*timeline, finding}.run() : timeline.error();
    return finding;
}

Status check_assets(store::Store& store, std::size_t& count) {
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(assets, snapshot->assets());
    DIORAMA_LET(needed, snapshot->mentioned_assets(true));
    count = assets.size();
    std::set<AssetId> present;
    for (const auto& asset : assets) {
        DIORAMA_TRY(verified_asset(*snapshot, asset));
        present.insert(asset.id);
        std::ranges::move(store::images_of(asset), std::back_inserter(needed));
    }
    for (const AssetId& id : needed) {
        if (!present.contains(id)) return make_error(Errc::damaged, "the asset {} is in use, but is gone", quote(id));
    }
    return {};
}

Result<Findings> verify_file(SqliteStore& store) {
    DIORAMA_LET(findings, verify(store));
    findings.structure = store.check_structure();
    return std::move(findings);
}

}  // namespace

Status Findings::verdict() const {
    const auto faulty = std::ranges::find_if(scenes, [](const auto& scene) { return !scene.outcome; });
    if (faulty != scenes.end()) return faulty->outcome;
    return assets ? structure : assets;
}

Result<Bytes> verified_asset(store::Snapshot& snapshot, const store::AssetRow& asset) {
    Bytes bytes;
    for (std::uint32_t index = 0; index * store::asset_part_bytes < asset.bytes; ++index) {
        const auto part = snapshot.asset_part(asset.id, index);
        if (!part && part.error().code != Errc::not_found) return part.error();
        if (!part) break;
        bytes.insert(bytes.end(), part->begin(), part->end());
    }
    if (bytes.size() == asset.bytes && asset_id(bytes) == asset.id) return bytes;
    return make_error(Errc::damaged, "the stored bytes of the asset {} do not have that hash", quote(asset.id));
}

SceneFinding verify_scene(store::Store& store, protocol::SceneUid scene) {
    auto timeline = Timeline::open(store, scene);
    if (!timeline) return {.outcome = timeline.error()};
    SceneFinding finding{.name = timeline->name()};
    finding.outcome = SceneCheck{*timeline, finding}.run();
    return finding;
}

Result<Findings> verify(store::Store& store) {
    DIORAMA_LET(rows, scene_rows(store));
    std::ranges::sort(rows, {}, &store::SceneRow::name);
    Findings findings;
    for (const auto& row : rows) {
        if (auto finding = check_scene(store, row)) findings.scenes.push_back(std::move(*finding));
    }
    findings.assets = check_assets(store, findings.asset_count);
    return findings;
}

Result<Findings> verify(const fs::path& path) {
    std::error_code ignored;
    DIORAMA_LET(store, SqliteStore::open_to_read(fs::is_directory(path, ignored) ? path / store::file_name : path));
    return verify_file(*store);
}

Status back_up(const fs::path& folder, const fs::path& file) {
    DIORAMA_LET(store, SqliteStore::open_to_read(folder / store::file_name));
    return store->copy_to(file);
}

Status back_up(store::Store& store, const fs::path& file) {
    return SqliteStore::write_file(file, [&](store::Store& copy) { return copy_store(store, copy); });
}

Result<std::unique_ptr<SqliteStore>> open_backup(const fs::path& file) {
    DIORAMA_LET(backup, SqliteStore::open_to_read(file));
    DIORAMA_LET(findings, verify_file(*backup));
    DIORAMA_TRY(findings.verdict());
    return std::move(backup);
}

Status restore_backup(const fs::path& file, const fs::path& folder) {
    DIORAMA_LET(backup, open_backup(file));
    const auto lock = store::FolderLock::take(folder);
    if (!lock) return lock.error();
    const auto target = folder / store::file_name;
    // SQLite would apply a log that another store left to this one.
    if (store::is_taken(target) || store::is_taken(target.string() + "-wal")) {
        return make_error(Errc::conflict, "{} already holds a store; restore into an empty folder",
                          quote(folder.string()));
    }
    return backup->copy_to(target);
}

}  // namespace diorama::server
