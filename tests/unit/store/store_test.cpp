#include <catch2/catch.hpp>
#include <fstream>
#include <map>

#include "server/store/sqlite.hpp"
#include "server/store/sqlite_store.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama::server::store {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using Writes = std::vector<Write>;

// Beyond what a signed number holds.
constexpr SceneUid lab{0xF000'0000'0000'0001};
constexpr SceneUid yard{2};

Entry entry_at(Position position, SceneUid scene = lab, Series series = Series::journal) {
    return {{scene, series, position}, Revision{position * 10}, -5, 1, 1, 20, 30, ~position};
}

std::vector<Position> positions(Snapshot& snapshot, const Range& range, Order order = Order::oldest_first,
                                std::size_t most = 100) {
    std::vector<Position> found;
    for (const auto& entry : snapshot.entries(range, order, most).value()) found.push_back(entry.key.position);
    return found;
}

/// What every kind of store must do.
struct SqliteContract {
    SqliteContract() { commit({SceneRow{lab, "lab", true, {1}}, SceneRow{yard, "yard", true, {2}}}); }
    void commit(const Writes& writes) const { store->commit(writes).value(); }
    [[nodiscard]] std::unique_ptr<Snapshot> read() const { return store->read().value(); }

    testing::TempDir folder;
    std::unique_ptr<Store> store = SqliteStore::open(folder.path()).value();
};

std::map<std::string, std::string> contents(const fs::path& folder) {
    std::map<std::string, std::string> files;
    for (const auto& file : fs::directory_iterator{folder}) {
        std::ifstream stream{file.path(), std::ios::binary};
        files[file.path().filename()].assign(std::istreambuf_iterator<char>{stream}, {});
    }
    return files;
}

std::unique_ptr<sqlite::Connection> run_sql(const fs::path& file, const std::string& sql) {
    auto connection = sqlite::Connection::open(file, sqlite::Connection::Mode::create).value();
    connection->script(sql).value();
    connection->checkpoint_on_close(true);
    return connection;
}

Error refusal(const fs::path& folder) {
    auto store = SqliteStore::open(folder);
    REQUIRE_FALSE(store);
    return store.error();
}

}  // namespace

TEST_CASE_METHOD(SqliteContract, "a store gives back every row as it was written") {
    const std::string name = "'); DROP TABLE versions; -- é";
    const VersionRow version{lab, name, 1, Revision{10}, 7, ~0ULL};
    commit({Part{entry_at(1).key, 0, {0, 255, 0}}, Part{entry_at(1).key, 1, {}}, entry_at(1), version});
    store.reset();
    store = SqliteStore::open(folder.path()).value();

    const auto snapshot = read();
    CHECK(snapshot->scenes()->size() == 2);
    CHECK(*snapshot->scene(lab) == SceneRow{lab, "lab", true, {1}, 1});
    CHECK(*snapshot->entries({lab}, Order::oldest_first, 5) == std::vector{entry_at(1)});
    CHECK(*snapshot->part(entry_at(1).key, 0) == Blob{0, 255, 0});
    CHECK(snapshot->part(entry_at(1).key, 1)->empty());
    CHECK(*snapshot->versions(lab) == std::vector{version});
    CHECK(snapshot->part(entry_at(1).key, 2).error().code == Errc::not_found);
    CHECK(snapshot->scene(SceneUid{3}).error().code == Errc::not_found);
}

TEST_CASE_METHOD(SqliteContract, "a store lists a range of one series of one scene in either order") {
    for (Position position = 1; position <= 5; ++position) {
        commit({entry_at(position), entry_at(position + 10, yard), entry_at(position + 20, lab, Series::checkpoints)});
    }
    CHECK(positions(*read(), {lab, Series::journal, 2, 4}) == std::vector<Position>{2, 3, 4});
    CHECK(positions(*read(), {lab}, Order::newest_first, 2) == std::vector<Position>{5, 4});
    CHECK(positions(*read(), {lab, Series::checkpoints, 25}) == std::vector<Position>{25});
}

TEST_CASE_METHOD(SqliteContract, "making a commit twice is the same as making it once") {
    const Writes writes{Part{entry_at(1).key, 0, {7}}, entry_at(1), SceneRow{lab, "lab", true, {1}},
                        VersionRow{lab, "v"}, DropScene{yard}};
    commit(writes);
    commit({entry_at(2)});
    commit(writes);
    CHECK(positions(*read(), {lab}) == std::vector<Position>{1, 2});
    CHECK(read()->scene(lab)->head == 2);
    CHECK(read()->versions(lab)->size() == 1);
}

TEST_CASE_METHOD(SqliteContract, "a commit that is refused half way leaves nothing") {
    const auto refused = store->commit(Writes{entry_at(1), SceneRow{SceneUid{3}, "lab"}});
    REQUIRE_FALSE(refused);
    CHECK(refused.error().code == Errc::conflict);
    CHECK(positions(*read(), {lab}).empty());

    commit({SceneRow{lab, "lab", false}, SceneRow{SceneUid{3}, "lab"}});
    CHECK(read()->scenes()->size() == 3);
}

TEST_CASE_METHOD(SqliteContract, "drops take what they name and no more") {
    for (const auto scene : {lab, yard}) {
        commit({entry_at(1, scene), entry_at(2, scene), Part{{scene, Series::journal, 3}}, entry_at(4, scene),
                VersionRow{scene, "a"}, VersionRow{scene, "b"}});
    }
    commit({DropEntries{{lab, Series::journal, 2, 4}}, DropVersion{lab, "a"}});
    CHECK(positions(*read(), {lab}) == std::vector<Position>{1});
    CHECK_FALSE(read()->part({lab, Series::journal, 3}, 0));
    CHECK(read()->scene(lab)->head == 4);
    CHECK(read()->versions(lab)->at(0).name == "b");

    commit({DropScene{lab}});
    CHECK(positions(*read(), {lab}).empty());
    CHECK(read()->versions(lab)->empty());
    CHECK(positions(*read(), {yard}).size() == 3);
    CHECK(read()->versions(yard)->size() == 2);
}

TEST_CASE_METHOD(SqliteContract, "a snapshot stands still while commits go on") {
    commit({entry_at(1)});
    const auto earlier = read();
    commit({entry_at(2), DropEntries{{lab, Series::journal, 1, 1}}});
    CHECK(positions(*earlier, {lab}) == std::vector<Position>{1});
    CHECK(positions(*read(), {lab}) == std::vector<Position>{2});
}

TEST_CASE_METHOD(SqliteContract, "reads do not wait for a write that is under way") {
    commit({entry_at(1)});
    const auto writing = run_sql(folder.path() / file_name, "BEGIN IMMEDIATE; DELETE FROM entries");
    CHECK(positions(*read(), {lab}) == std::vector<Position>{1});
}

TEST_CASE_METHOD(SqliteContract, "the space of dropped entries is used again and the log stays small") {
    constexpr std::size_t part_bytes = 1 << 20;
    for (Position position = 1; position <= 48; ++position) {
        commit({Part{entry_at(position).key, 0, Blob(part_bytes, 7)},
                DropEntries{{lab, Series::journal, 0, position - 1}}});
    }
    CHECK(fs::file_size(folder.path() / file_name) < 4 * part_bytes);
    CHECK(fs::file_size(folder.file("diorama.db-wal")) < 20 * part_bytes);
}

TEST_CASE("a folder has one store open at a time and is made if need be") {
    const testing::TempDir root;
    const auto folder = root.path() / "file:a b" / "c?d";
    auto first = SqliteStore::open(folder).value();
    CHECK(refusal(folder).code == Errc::locked);
    first.reset();
    CHECK(contents(folder).size() == 1);
    CHECK(SqliteStore::open(folder));
}

TEST_CASE("a file that this release cannot use is refused with the reason and left as it was") {
    testing::TempDir folder;
    const auto file = folder.path() / file_name;
    Errc code = Errc::damaged;
    std::string reason;
    SECTION("a newer format") {
        SqliteStore::open(folder.path()).value();
        run_sql(file, "PRAGMA user_version = 99");
        code = Errc::unsupported;
        reason = "format 99";
    }
    SECTION("another program's database") {
        run_sql(file, "PRAGMA user_version = 1; CREATE TABLE recipes (name)");
        reason = "not a Diorama store";
    }
    SECTION("text") {
        folder.write(file_name, std::string(5000, 'x'));
        reason = "not a Diorama store";
    }
    SECTION("an empty file") {
        folder.write(file_name, "");
        reason = "too short";
    }
    SECTION("a log without its file") {
        folder.write("diorama.db-wal", "commits");
        reason = "missing";
    }
    const auto before = contents(folder.path());
    const auto error = refusal(folder.path());
    CHECK(error.code == code);
    CHECK_THAT(error.message, Contains(reason));
    CHECK(contents(folder.path()) == before);
}

TEST_CASE("a fault that only SQLite can find leaves the file and its log as they were") {
    const testing::TempDir folder;
    const auto file = folder.path() / file_name;
    SqliteStore::open(folder.path()).value();
    Errc code = Errc::damaged;
    SECTION("a file that is cut short") { fs::resize_file(file, 4096); }
    SECTION("a missing table") { run_sql(file, "DROP TABLE parts"); }
    SECTION("a newer format that is still in the log") {
        run_sql(file, "PRAGMA user_version = 99")->checkpoint_on_close(false);
        code = Errc::unsupported;
    }
    auto before = contents(folder.path());
    CHECK(refusal(folder.path()).code == code);
    auto after = contents(folder.path());
    CHECK(after["diorama.db"] == before["diorama.db"]);
    CHECK(after["diorama.db-wal"] == before["diorama.db-wal"]);
}

}  // namespace diorama::server::store
