// What an operator does to a whole store. None of it needs a daemon.
#pragma once

#include <diorama/assets.hpp>
#include <diorama/result.hpp>
#include <diorama/types.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "server/store/sqlite_store.hpp"

namespace diorama::server {

struct SceneFinding {
    std::string name{};
    /// The first fault in the scene. The figures count only if there is none.
    Status outcome{};
    Revision revision{};
    std::size_t nodes = 0;
    std::uint64_t records = 0;
};

struct Findings {
    /// Of the database's own pages and indexes.
    Status structure{};
    /// Sorted by name.
    std::vector<SceneFinding> scenes{};
    /// The first asset that is damaged, or that a scene needs and the store lacks.
    Status assets{};
    std::size_t asset_count = 0;

    /// The first fault.
    [[nodiscard]] Status verdict() const;
};

/// Checks every checksum, replays all the history of every scene, and holds each checkpoint against that.
/// It hashes every asset.
Result<Findings> verify(store::Store& store);
/// `path` is a data folder, which a daemon may be using, or a backup.
Result<Findings> verify(const std::filesystem::path& path);

/// The same for one scene, which need not be live.
SceneFinding verify_scene(store::Store& store, protocol::SceneUid scene);
/// The asset's bytes. Fails with `damaged` unless they have its hash.
Result<Bytes> verified_asset(store::Snapshot& snapshot, const store::AssetRow& asset);

/// Copies a folder's store, as of one moment, to a new file. A daemon may be using the folder.
Status back_up(const std::filesystem::path& folder, const std::filesystem::path& file);
/// The same for a store of any kind. It reads every blob, and fails with `damaged` at one that is.
Status back_up(store::Store& store, const std::filesystem::path& file);
/// Opens a backup to read, once it has passed verify().
Result<std::unique_ptr<store::SqliteStore>> open_backup(const std::filesystem::path& file);
/// Makes the store of a folder that has none from a backup, once that has passed verify().
Status restore_backup(const std::filesystem::path& file, const std::filesystem::path& folder);

}  // namespace diorama::server
