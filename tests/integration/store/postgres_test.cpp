// The store's subcommands with a database, and the kept one.
#include "tests/support/postgres.hpp"

#include <catch2/catch.hpp>

#include "tests/integration/store/kept_store.hpp"

namespace diorama::testing {
namespace {

/// Returns what it printed.
std::string succeeds(const Arguments& arguments) {
    const auto finished = dioramad(arguments);
    INFO(finished.err);
    REQUIRE(finished.status == 0);
    CHECK_THAT(finished.out + finished.err, !Catch::Contains(std::string{Postgres::password}));
    return finished.out;
}

void fails(const Arguments& arguments, const std::string& cause) {
    const auto finished = dioramad(arguments);
    CHECK(finished.status != 0);
    CHECK_THAT(finished.out + finished.err,
               Catch::Contains(cause) && !Catch::Contains(std::string{Postgres::password}));
}

void load_kept_dump(const Postgres& database) {
    database.sql("SET ROLE diorama;" + read_file(kept_store() / "postgres.sql"));
}

std::string schema_of(const Postgres& database) {
    const auto dump = run(Postgres::program("pg_dump"), {"--schema-only", "--schema=diorama", database.url()});
    REQUIRE(dump.status == 0);
    // Before and after these stand lines with a random key.
    const auto start = dump.out.find("CREATE SCHEMA");
    return dump.out.substr(start, dump.out.find("dump complete") - start);
}

}  // namespace

TEST_CASE("a kept database opens with all that it held and then has the tables of a new one") {
    const Postgres kept;
    load_kept_dump(kept);
    expect_kept_store({"--store", kept.url()});

    // This fails if the tables are changed in place, and not by a new step.
    const Postgres fresh;
    succeeds({"restore", "--store", fresh.url(), kept_store() / "diorama.db"});
    CHECK(schema_of(kept) == schema_of(fresh));
}

TEST_CASE("a database of a newer format is refused untouched") {
    const Postgres database;
    load_kept_dump(database);
    database.sql("UPDATE diorama.format SET version = 99");
    const auto state =
        "SELECT version, serial, (SELECT count(*) FROM diorama.members) FROM diorama.format, diorama.cluster";
    const auto before = database.sql(state);
    for (const auto* command : {"--listen=127.0.0.1:0", "verify", "admin-token"}) {
        fails({command, "--store", database.url()}, "format 99, from a newer release");
    }
    CHECK(database.sql(state) == before);
}

TEST_CASE("scenes move to a database and back with their history and assets and tokens") {
    const Postgres database;
    const TempDir folder;
    const auto data = folder.file("data");
    succeeds({"restore", "--data", data, kept_store() / "diorama.db"});
    const auto move_both = [](const std::string& from, const std::string& to) {
        CHECK_THAT(succeeds({"move", "lab", "--from", from, "--to", to}), Catch::Contains("4 assets, 1 tokens"));
        succeeds({"move", "copy", "--from", from, "--to", to});
        fails({"move", "lab", "--from", from, "--to", to}, R"(no scene is named "lab")");
    };
    move_both(data, database.url());
    CHECK(database.sql("SELECT count(*) FROM diorama.holdings") == "4");
    SECTION("there") { expect_kept_store({"--store", database.url()}); }
    SECTION("and back") {
        move_both(database.url(), folder.file("new"));
        CHECK(database.sql("SELECT count(*) FROM diorama.parts") == "0");
        expect_kept_store({"--data", folder.file("new")});
    }
}

TEST_CASE("a scene moves into a running cluster and out again once it is unloaded") {
    Daemon alone;
    alone.create_scene("lab");
    alone.apply("lab", R"([{"op": "create", "name": "arm"}])");
    const Postgres database;
    const Daemon member{{"--store", database.url(), "--idle-unload", "0.2"}};
    fails({"move", "lab", "--from", alone.data_dir(), "--to", database.url()}, "another daemon is using the folder");
    REQUIRE(alone.stop() == 0);

    succeeds({"move", "lab", "--from", alone.data_dir(), "--to", database.url()});
    member.apply("lab", R"([{"op": "create", "name": "hand", "parent": "arm"}])");
    const auto nodes = nodes_of(member, "lab");
    REQUIRE(wait_until([&] { return database.sql("SELECT owner IS NULL FROM diorama.scenes") == "t"; }));
    succeeds({"move", "lab", "--from", database.url(), "--to", alone.data_dir()});
    CHECK(member.get("/v1/scenes/lab/nodes").status == 404);
    alone.start();
    CHECK(nodes_of(alone, "lab") == nodes);
}

TEST_CASE("a backup of a database restores to a folder and to another database") {
    const Postgres database;
    load_kept_dump(database);
    const TempDir folder;
    const auto backup = folder.file("monday.db");
    succeeds({"backup", "--store", database.url(), backup});
    fails({"backup", "--store", database.url(), backup}, "already exists");
    fails({"restore", "--store", database.url(), backup}, "already holds scenes");

    succeeds({"restore", "--data", folder.file("data"), backup});
    expect_kept_store({"--data", folder.file("data")});
    const Postgres other;
    succeeds({"restore", "--store", other.url(), backup});
    expect_kept_store({"--store", other.url()});
}

TEST_CASE("a cluster that is running can be given an admin token and be backed up but gives up no open scene") {
    const Postgres database;
    const TempDir folder;
    const Daemon daemon{{"--store", database.url(), "--auth", "--admin-token-file", folder.file("lost")}};
    auto token = succeeds({"admin-token", "--store", database.url()});
    token.pop_back();
    const Headers bearer{{"Authorization", "Bearer " + token}};
    body_of(daemon.request("PUT", "/v1/scenes/lab", "{}", bearer));
    body_of(daemon.request("POST", "/v1/scenes/lab/commands", R"([{"op": "create"}])", bearer));
    body_of(daemon.request("PUT", "/v1/scenes/sketch", R"({"in_memory": true})", bearer));

    succeeds({"verify", "--store", database.url()});
    succeeds({"backup", "--store", database.url(), folder.file("backup")});
    CHECK_THAT(succeeds({"verify", folder.file("backup")}), Catch::Contains("1 nodes") && Catch::Contains("1 of 1"));
    fails({"move", "lab", "--from", database.url(), "--to", folder.file("data")}, "is in use");
    fails({"restore", "--store", database.url(), folder.file("backup")}, "is using the database");
    body_of(daemon.request("POST", "/v1/scenes/lab/commands", R"([{"op": "create"}])", bearer));
}

TEST_CASE("the subcommands name what is wrong with a database and show no password and make nothing") {
    Postgres database;
    const TempDir folder;
    const auto url = database.url();
    const auto file = folder.file("backup");
    fails({"verify", "--store", url}, "holds no Diorama store");
    fails({"admin-token", "--store", url}, "holds no Diorama store");
    fails({"backup", "--store", url, file}, "holds no Diorama store");
    fails({"move", "lab", "--from", url, "--to", file}, "holds no Diorama store");
    fails({"restore", "--store", url, file}, "No such file");
    CHECK(database.sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'diorama'") == "0");

    fails({"verify", url}, "goes in --store");
    fails({"verify", "--data", url}, "goes in --store");
    fails({"--stor", url}, "postgresql://...");
    fails({"admin-token", "--store", folder.path()}, "postgresql://");
    fails({"move", "lab", "--from", "password=" + std::string{Postgres::password}, "--to", file}, "postgresql://");
    database.stop();
    fails({"verify", "--store", url}, "Connection refused");
    CHECK(std::filesystem::is_empty(folder.path()));
}

}  // namespace diorama::testing
