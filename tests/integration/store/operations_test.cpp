#include <atomic>
#include <catch2/catch.hpp>
#include <fstream>

#include "tests/integration/store/kept_store.hpp"

namespace diorama::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

/// Returns what the file then holds.
std::string change_byte(const fs::path& path, std::size_t at, char value) {
    auto bytes = read_file(path);
    bytes.at(at) = value;
    std::ofstream{path, std::ios::binary} << bytes;
    return bytes;
}

/// Replaces the daemon's store.
void start_from(Daemon& daemon, const std::string& backup) {
    REQUIRE(daemon.stop() == 0);
    fs::remove_all(daemon.data_dir());
    const auto restored = dioramad({"restore", "--data", daemon.data_dir(), backup});
    INFO(restored.err);
    REQUIRE(restored.status == 0);
    daemon.start();
}

Finished serve(const std::string& folder) { return dioramad({"--listen", "127.0.0.1:0", "--data", folder}); }

}  // namespace

TEST_CASE("a second daemon on the same folder is refused") {
    const Daemon daemon;
    const auto second = serve(daemon.data_dir());
    CHECK(second.status == 1);
    CHECK_THAT(second.err, Contains("another daemon is using the folder"));
    daemon.create_scene("lab");
}

TEST_CASE("a kept file opens with all that it held") {
    const TempDir folder;
    fs::copy(kept_store() / "diorama.db", folder.path());
    expect_kept_store({"--data", folder.path()});
}

TEST_CASE("a store of a newer format is refused untouched") {
    Daemon daemon;
    daemon.create_scene("lab");
    REQUIRE(daemon.stop() == 0);
    const auto file = fs::path{daemon.data_dir()} / "diorama.db";
    constexpr std::size_t last_byte_of_user_version = 63;
    const auto bytes = change_byte(file, last_byte_of_user_version, 99);

    for (const auto& refused : {serve(daemon.data_dir()), dioramad({"verify", "--data", daemon.data_dir()})}) {
        CHECK(refused.status == 1);
        CHECK_THAT(refused.err, Contains("format 99, from a newer release"));
    }
    CHECK((read_file(file) == bytes));
}

TEST_CASE("a backup that is taken under writes restores with all that was acknowledged before it") {
    const TempDir backups;
    const auto backup = backups.file("monday's backup");
    Daemon daemon;
    daemon.create_scene("lab");
    std::atomic<std::size_t> batches = 0;
    std::size_t acknowledged = 0;
    {
        const std::jthread writer{[&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); ++batches) daemon.apply("lab", R"([{"op": "create"}, {"op": "create"}])");
        }};
        REQUIRE(wait_until([&] { return batches > 20; }));
        body_of(daemon.put("/v1/scenes/lab/versions/early", R"({"revision": 3})"));
        acknowledged = batches;
        REQUIRE(dioramad({"backup", "--data", daemon.data_dir(), backup}).status == 0);
    }
    CHECK(dioramad({"verify", backup}).status == 0);
    CHECK(std::distance(fs::directory_iterator{backups.path()}, {}) == 1);
    CHECK_THAT(dioramad({"backup", "--data", daemon.data_dir(), backup}).err, Contains("already exists"));
    CHECK_THAT(dioramad({"restore", "--data", daemon.data_dir(), backup}).err, Contains("another daemon"));

    start_from(daemon, backup);
    const auto nodes = nodes_of(daemon, "lab").size();
    CHECK(nodes >= 2 * acknowledged);
    CHECK(nodes % 2 == 0);
    CHECK(body_of(daemon.get("/v1/scenes/lab/revisions/early/nodes"))["nodes"].size() == 6);

    REQUIRE(daemon.stop() == 0);
    CHECK_THAT(dioramad({"restore", "--data", daemon.data_dir(), backup}).err, Contains("already holds a store"));
}

TEST_CASE("the store's subcommands name what is wrong and make nothing") {
    TempDir folder;
    const auto notes = folder.write("notes", std::string(9000, 'x'));
    const auto data = folder.file("data");
    CHECK_THAT(dioramad({"verify", "--data", data}).err, Contains("No such file"));
    CHECK_THAT(dioramad({"backup", "--data", data, folder.file("backup")}).err, Contains("No such file"));
    CHECK_THAT(dioramad({"restore", "--data", data, notes}).err, Contains("not a database"));
    CHECK(dioramad({"backup", "--data", data}).status == 2);
    CHECK(std::distance(fs::directory_iterator{folder.path()}, {}) == 1);
}

TEST_CASE("a damaged scene is named by verify and by the daemon and can be forked from before the damage") {
    Daemon daemon;
    for (const auto* scene : {"sick", "well"}) {
        daemon.create_scene(scene);
        daemon.apply(scene, R"([{"op": "create", "name": "early"}])");
    }
    daemon.apply("sick", R"([{"op": "create", "name": "struck by a cosmic ray"}])");
    REQUIRE(daemon.stop() == 0);
    CHECK(dioramad({"verify", "--data", daemon.data_dir()}).status == 0);
    const auto file = fs::path{daemon.data_dir()} / "diorama.db";
    change_byte(file, read_file(file).find("cosmic"), 'k');

    const auto verified = dioramad({"verify", "--data", daemon.data_dir()});
    CHECK(verified.status == 1);
    CHECK_THAT(verified.out, Contains(R"(scene "sick" is damaged at revision 2)") && Contains("1 of 2 scenes"));
    const TempDir elsewhere;
    CHECK(dioramad({"restore", "--data", elsewhere.file("data"), file}).status == 1);
    CHECK(fs::is_empty(elsewhere.path()));

    daemon.start();
    const auto refused = daemon.get("/v1/scenes/sick/nodes");
    CHECK(refused.error_code() == "damaged");
    CHECK_THAT(refused.body, Contains("at revision 2"));
    CHECK(nodes_of(daemon, "well").size() == 1);
    body_of(daemon.post("/v1/scenes/sick/fork", R"({"name": "saved", "revision": 1})"));
    CHECK(nodes_of(daemon, "saved")[0]["name"] == "early");
    body_of(daemon.request("DELETE", "/v1/scenes/sick"));
    CHECK(dioramad({"verify", "--data", daemon.data_dir()}).status == 0);
}

}  // namespace diorama::testing
