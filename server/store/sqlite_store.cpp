#include "server/store/sqlite_store.hpp"

#include <mutex>

#include "server/store/files.hpp"
#include "server/store/rows.hpp"
#include "server/store/sqlite.hpp"
#include "server/store/sqlite_format.hpp"

namespace diorama::server::store {
namespace {

namespace fs = std::filesystem;
using sqlite::Connection;
using sqlite::Statement;

// Debian's SQLite overwrites what it deletes, which would write all dropped history a second time.
constexpr const char* writer_settings = R"(
PRAGMA synchronous = FULL;
PRAGMA secure_delete = FAST;
PRAGMA journal_size_limit = 16777216;
PRAGMA cache_size = -16384;
)";

constexpr std::size_t idle_readers_max = 4;

Status write(Connection& database, const SceneRow& scene) {
    return database.run(
        "INSERT INTO scenes (uid, name, live, info) VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT (uid) DO UPDATE SET name = ?2, live = ?3, info = ?4",
        scene.uid, scene.name, scene.live, scene.info);
}

Status write(Connection& database, const Entry& entry) {
    const auto& key = entry.key;
    DIORAMA_TRY(database.run("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key.scene, key.series,
                             key.position, entry.revision, entry.time_us, entry.kind, entry.parts, entry.bytes,
                             entry.journal_bytes, entry.checksum));
    return database.run("UPDATE scenes SET head = ?2 WHERE uid = ?1 AND head < ?2", key.scene, key.position);
}

Status write(Connection& database, const Part& part) {
    return database.run("REPLACE INTO parts VALUES (?, ?, ?, ?, ?)", part.key.scene, part.key.series, part.key.position,
                        part.index, part.blob);
}

Status write(Connection& database, const VersionRow& version) {
    return database.run("REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?)", version.scene, version.name,
                        version.position, version.revision, version.time_us, version.checksum);
}

Status write(Connection& database, const DropEntries& drop) {
    for (const char* sql : {"DELETE FROM entries WHERE scene = ? AND series = ? AND position BETWEEN ? AND ?",
                            "DELETE FROM parts WHERE scene = ? AND series = ? AND position BETWEEN ? AND ?",
                            "DELETE FROM mentions WHERE scene = ? AND series = ? AND position BETWEEN ? AND ?"}) {
        DIORAMA_TRY(database.run(sql, drop.range.scene, drop.range.series, drop.range.first, drop.range.last));
    }
    return {};
}

Status write(Connection& database, const DropVersion& drop) {
    return database.run("DELETE FROM versions WHERE scene = ? AND name = ?", drop.scene, drop.name);
}

Status write(Connection& database, const DropScene& drop) {
    for (const char* sql : {"DELETE FROM entries WHERE scene = ?", "DELETE FROM parts WHERE scene = ?",
                            "DELETE FROM mentions WHERE scene = ?", "DELETE FROM versions WHERE scene = ?",
                            "DELETE FROM holdings WHERE token IN (SELECT id FROM tokens WHERE scene = ?)",
                            "DELETE FROM tokens WHERE scene = ?", "DELETE FROM scenes WHERE uid = ?"}) {
        DIORAMA_TRY(database.run(sql, drop.scene));
    }
    return {};
}

Status write(Connection& database, const AssetRow& asset) {
    return database.run("REPLACE INTO assets VALUES (?, ?, ?, ?, ?)", asset.id, asset.kind, asset.bytes, asset.count,
                        asset.refers_to);
}

Status write(Connection& database, const AssetPart& part) {
    return database.run("REPLACE INTO asset_parts VALUES (?, ?, ?)", part.id, part.index, part.blob);
}

Status write(Connection& database, const Mention& mention) {
    return database.run("REPLACE INTO mentions VALUES (?, ?, ?, ?, ?)", mention.key.scene, mention.key.series,
                        mention.key.position, mention.asset, mention.attached);
}

Status write(Connection& database, const DropAsset& drop) {
    DIORAMA_TRY(database.run("DELETE FROM assets WHERE id = ?", drop.id));
    DIORAMA_TRY(database.run("DELETE FROM holdings WHERE asset = ?", drop.id));
    return database.run("DELETE FROM asset_parts WHERE asset = ?", drop.id);
}

Status write(Connection& database, const TokenRow& token) {
    return database.run("REPLACE INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?)", token.id, token.digest, token.user,
                        token.role, token.scene, token.subtree, token.time_us, token.issuer);
}

Status write(Connection& database, const Holding& holding) {
    return database.run("REPLACE INTO holdings VALUES (?, ?)", holding.token, holding.asset);
}

Status write(Connection& database, const DropToken& drop) {
    DIORAMA_TRY(database.run("DELETE FROM holdings WHERE token = ?", drop.id));
    return database.run("DELETE FROM tokens WHERE id = ?", drop.id);
}

/// Its scenes never change hands.
Status write(Connection& /*database*/, const AtEpoch& /*premise*/) { return {}; }

Status transact(Connection& database, std::span<const Write> writes) {
    DIORAMA_TRY(database.run("BEGIN IMMEDIATE"));
    for (const auto& each : writes) {
        DIORAMA_TRY(std::visit([&](const auto& row) { return write(database, row); }, each));
    }
    return database.run("COMMIT");
}

/// Lends out connections that only read.
class Readers {
public:
    explicit Readers(fs::path file) : file_{std::move(file)} {}

    Result<std::unique_ptr<Connection>> borrow() {
        if (const std::scoped_lock lock{mutex_}; !idle_.empty()) {
            auto connection = std::move(idle_.back());
            idle_.pop_back();
            return connection;
        }
        return Connection::open(file_, Connection::Mode::read);
    }

    void give_back(std::unique_ptr<Connection> connection) {
        const std::scoped_lock lock{mutex_};
        if (idle_.size() < idle_readers_max) idle_.push_back(std::move(connection));
    }

private:
    fs::path file_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Connection>> idle_;
};

class SqliteSnapshot final : public Snapshot {
public:
    SqliteSnapshot(Readers& readers, std::unique_ptr<Connection> database)
        : readers_{readers}, database_{std::move(database)} {}
    SqliteSnapshot(const SqliteSnapshot&) = delete;
    SqliteSnapshot& operator=(const SqliteSnapshot&) = delete;

    ~SqliteSnapshot() override {
        database_->roll_back();
        readers_.give_back(std::move(database_));
    }

    Status begin() {
        DIORAMA_TRY(database_->run("BEGIN"));
        // A transaction has no moment of its own until it reads.
        return database_->run("SELECT 1 FROM scenes LIMIT 1");
    }

    Result<std::vector<SceneRow>> scenes() override {
        return database_->query(read_scene<Statement>, "SELECT *, 0 AS epoch FROM scenes");
    }

    Result<SceneRow> scene(SceneUid uid) override {
        return only(database_->query(read_scene<Statement>, "SELECT *, 0 AS epoch FROM scenes WHERE uid = ?", uid),
                    "scene");
    }

    Result<std::vector<Entry>> entries(const Range& range, Order order, std::size_t most) override {
        const char* sql = order == Order::oldest_first
                              ? "SELECT * FROM entries WHERE scene = ? AND series = ? AND position BETWEEN ? AND ? "
                                "ORDER BY position LIMIT ?"
                              : "SELECT * FROM entries WHERE scene = ? AND series = ? AND position BETWEEN ? AND ? "
                                "ORDER BY position DESC LIMIT ?";
        return database_->query(read_entry<Statement>, sql, range.scene, range.series, range.first, range.last, most);
    }

    Result<Blob> part(const EntryKey& key, std::uint32_t index) override {
        return only(database_->values<Blob>(
                        "SELECT blob FROM parts WHERE scene = ? AND series = ? AND position = ? AND part = ?",
                        key.scene, key.series, key.position, index),
                    "part");
    }

    Result<std::vector<VersionRow>> versions(SceneUid scene) override {
        return database_->query(read_version<Statement>,
                                "SELECT * FROM versions WHERE scene = ? ORDER BY position, name", scene);
    }

    Result<std::vector<AssetRow>> assets() override {
        return database_->query(read_asset<Statement>, "SELECT * FROM assets");
    }

    Result<Blob> asset_part(const AssetId& id, std::uint32_t index) override {
        return only(database_->values<Blob>("SELECT blob FROM asset_parts WHERE asset = ? AND part = ?", id, index),
                    "part of an asset");
    }

    Result<std::vector<AssetId>> unfinished_assets() override {
        return database_->values<AssetId>("SELECT asset FROM asset_parts EXCEPT SELECT id FROM assets");
    }

    Result<std::vector<AssetId>> mentioned_assets(bool attached_only) override {
        return database_->values<AssetId>("SELECT DISTINCT asset FROM mentions WHERE attached >= ?", attached_only);
    }

    Result<std::vector<AssetId>> attached_assets(SceneUid scene) override {
        return database_->values<AssetId>("SELECT DISTINCT asset FROM mentions WHERE scene = ? AND attached", scene);
    }

    Result<std::vector<TokenRow>> tokens() override {
        return database_->query(read_token<Statement>, "SELECT * FROM tokens");
    }

    Result<std::vector<Holding>> holdings() override {
        return database_->query(read_holding<Statement>, "SELECT * FROM holdings");
    }

private:
    Readers& readers_;
    std::unique_ptr<Connection> database_;
};

class OpenStore final : public SqliteStore {
public:
    OpenStore(const fs::path& file, FolderLock lock, std::unique_ptr<Connection> writer)
        : lock_{std::move(lock)}, writer_{std::move(writer)}, readers_{file} {}

    Result<std::unique_ptr<Snapshot>> read() override {
        DIORAMA_LET(database, readers_.borrow());
        auto snapshot = std::make_unique<SqliteSnapshot>(readers_, std::move(database));
        DIORAMA_TRY(snapshot->begin());
        return std::unique_ptr<Snapshot>{std::move(snapshot)};
    }

    Status commit(std::span<const Write> writes) override {
        const std::scoped_lock lock{writer_mutex_};
        auto status = transact(*writer_, writes);
        if (status) return status;
        writer_->roll_back();
        // If the log cannot grow, emptying it into the file lets the next commit reuse its space.
        std::ignore = writer_->run("PRAGMA wal_checkpoint(PASSIVE)");
        return status;
    }

    Status copy_to(const fs::path& file) override {
        DIORAMA_LET(database, readers_.borrow());
        return create_whole(file, [&](const fs::path& draft) {
            return database->run("VACUUM INTO ?", (draft.is_absolute() ? draft : "." / draft).string());
        });
    }

    Status check_structure() override {
        DIORAMA_LET(database, readers_.borrow());
        DIORAMA_LET(findings, database->values<std::string>("PRAGMA integrity_check(1)"));
        if (findings.at(0) == "ok") return {};
        return make_error(Errc::damaged, "SQLite finds the file damaged: {}", quote(findings[0]));
    }

private:
    FolderLock lock_;
    std::mutex writer_mutex_;
    /// It closes after the readers, because only the last connection removes the write-ahead log.
    std::unique_ptr<Connection> writer_;
    Readers readers_;
};

Result<std::unique_ptr<Connection>> connect_writer(const fs::path& file) {
    if (!is_taken(file)) {
        if (is_taken(file.string() + "-wal")) return Error{Errc::damaged, "it is missing, but its -wal file is there"};
        DIORAMA_TRY(SqliteStore::write_file(file, [](Store&) { return Status{}; }));
    }
    DIORAMA_TRY(check_header(file));
    DIORAMA_LET(writer, Connection::open(file, Connection::Mode::write));
    DIORAMA_TRY(writer->script(writer_settings));
    DIORAMA_TRY(upgrade(*writer));
    DIORAMA_TRY(check_format(*writer));
    DIORAMA_LET(mode, writer->values<std::string>("PRAGMA journal_mode = WAL"));
    if (mode.at(0) != "wal") return Error{Errc::unavailable, "its file system cannot hold a write-ahead log"};
    // This opens the log, which a connection that only reads could not tidy away.
    DIORAMA_TRY(writer->run("SELECT 1 FROM scenes LIMIT 1"));
    writer->checkpoint_on_close(true);
    return std::move(writer);
}

Result<std::unique_ptr<Connection>> connect_reader(const fs::path& file) {
    DIORAMA_LET(reader, Connection::open(file, Connection::Mode::read));
    DIORAMA_TRY(check_format(*reader));
    return std::move(reader);
}

Result<std::unique_ptr<SqliteStore>> assemble(const fs::path& file, FolderLock lock,
                                              Result<std::unique_ptr<Connection>> connection) {
    if (!connection) {
        const auto& cause = connection.error();
        return make_error(cause.code, "cannot open the store {}: {}", quote(file.string()), cause.message);
    }
    return std::unique_ptr<SqliteStore>{std::make_unique<OpenStore>(file, std::move(lock), std::move(*connection))};
}

}  // namespace

Result<std::unique_ptr<SqliteStore>> SqliteStore::open(const fs::path& folder) {
    DIORAMA_LET(lock, FolderLock::take(folder));
    return assemble(folder / file_name, std::move(lock), connect_writer(folder / file_name));
}

Status SqliteStore::write_file(const fs::path& file, const std::function<Status(Store&)>& fill) {
    return create_whole(file, [&](const fs::path& draft) -> Status {
        DIORAMA_LET(connection, start_draft(draft));
        OpenStore store{draft, {}, std::move(connection)};
        return fill(store);
    });
}

Result<std::unique_ptr<SqliteStore>> SqliteStore::open_to_read(const fs::path& file) {
    return assemble(file, {}, connect_reader(file));
}

}  // namespace diorama::server::store
