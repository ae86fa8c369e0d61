// What is particular to SQLite. tests/unit/postgres/contract_test.cpp has what every store must do.
#include <catch2/catch.hpp>
#include <fstream>
#include <map>

#include "server/store/sqlite_format.hpp"
#include "server/store/sqlite_store.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/unit/store/rows.hpp"

namespace diorama::server::store {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using namespace samples;

struct TwoScenesInSqlite {
    TwoScenesInSqlite() { commit({SceneRow{lab, "lab", true, {1}}, SceneRow{yard, "yard", true, {2}}}); }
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

TEST_CASE_METHOD(TwoScenesInSqlite, "reads do not wait for a write that is under way") {
    commit({entry_at(1)});
    const auto writing = run_sql(folder.path() / file_name, "BEGIN IMMEDIATE; DELETE FROM entries");
    CHECK(positions(*read(), {lab}) == std::vector<Position>{1});
}

TEST_CASE_METHOD(TwoScenesInSqlite, "the space of dropped entries is used again and the log stays small") {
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

TEST_CASE_METHOD(TwoScenesInSqlite, "an upgrade of a file takes each missing step once or else none") {
    store.reset();
    const auto connection = run_sql(folder.path() / file_name, "");
    std::vector<const char*> steps{format_steps().begin(), format_steps().end()};
    const auto format = [&] { return connection->values<std::size_t>("PRAGMA user_version")->at(0); };
    const auto names = [&] { return *connection->values<std::string>("SELECT name FROM scenes ORDER BY name"); };

    steps.insert(steps.end(), {"UPDATE scenes SET name = name || '2'", "DROP TABLE nothing"});
    CHECK_FALSE(upgrade(*connection, steps));
    CHECK(format() == format_steps().size());
    steps.back() = "UPDATE scenes SET name = name || '3'";
    CHECK(upgrade(*connection, steps));
    CHECK(upgrade(*connection, steps));
    CHECK(format() == steps.size());
    CHECK(names() == std::vector<std::string>{"lab23", "yard23"});
}

// It fails if the tables are changed in place, and not by a new step.
TEST_CASE("a kept file has rows in every table and once opened has the tables of a new one") {
    const testing::TempDir kept;
    const testing::TempDir fresh;
    fs::copy(fs::path{DIORAMA_SOURCE_DIR "/tests/fixtures/store-1"} / file_name, kept.path());
    const auto tables = *run_sql(kept.path() / file_name, "")
                             ->values<std::string>("SELECT name FROM sqlite_schema WHERE type = 'table'");
    for (const auto& table : tables) {
        const auto sql = "SELECT count(*) FROM " + table;
        CAPTURE(table);
        CHECK(run_sql(kept.path() / file_name, "")->values<int>(sql.c_str())->at(0) > 0);
    }
    const auto schema = [](const testing::TempDir& folder) {
        SqliteStore::open(folder.path()).value();
        return *run_sql(folder.path() / file_name, "")->values<std::string>("SELECT sql FROM sqlite_schema ORDER BY 1");
    };
    CHECK(schema(kept) == schema(fresh));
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
