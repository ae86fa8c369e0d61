// Moves and restores that are refused or interrupted. tests/integration/store moves a furnished scene with the real
// command.
#include "server/history/move.hpp"

#include <catch2/catch.hpp>

#include "server/history/copy.hpp"
#include "server/store/sqlite_store.hpp"
#include "tests/unit/postgres/cluster.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server::store::samples {
namespace {

/// A scene with records, a checkpoint and a version in SQLite, and an empty database.
struct Moving : Cluster {
    Moving() {
        const auto open = rig.create("lab");
        rig.history().name_version(Rig::scene("lab"), "early", open->apply(R"([{"op": "create"}])")).value();
        rig.checkpoint(*open);
        revision = open->apply(R"([{"op": "create"}])");
    }

    [[nodiscard]] bool has_all_of_it(Store& store) const {
        const auto row = find_scene(store, "lab");
        if (!row) return false;
        const auto finding = verify_scene(store, row->uid);
        return finding.outcome && finding.revision == revision && store.read().value()->versions(row->uid)->size() == 1;
    }

    Rig rig;
    Revision revision{};
    std::shared_ptr<SharedStore> shared = join();
};

}  // namespace

TEST_CASE_METHOD(Moving, "a move that ends at any commit loses nothing and can be run again") {
    rig.journal.reset();
    const Fault fault = GENERATE(Fault::before, Fault::after);
    FaultyStore database_side{shared};
    std::array<Store*, 2> stores{rig.store.get(), &database_side};
    // Each end is tried in both directions, until a move gets through untouched.
    for (int step = 0, commits = 0; commits >= step / 2; ++step) {
        CAPTURE(step);
        commits = 0;
        const auto die = [&](std::span<const Write> writes) {
            if (writes.empty() || ++commits <= step / 2) return Fault::none;
            return commits == step / 2 + 1 ? fault : Fault::before;
        };
        rig.store->plan(die);
        database_side.plan(die);
        std::ignore = move_scene(*stores[0], *stores[1], "lab");
        rig.store->plan({});
        database_side.plan({});
        REQUIRE((has_all_of_it(*stores[0]) || has_all_of_it(*stores[1])));

        shared->join({}, long_lease).value();
        if (find_scene(*stores[0], "lab")) move_scene(*stores[0], *stores[1], "lab").value();
        REQUIRE(has_all_of_it(*stores[1]));
        REQUIRE_FALSE(find_scene(*stores[0], "lab"));
        std::swap(stores[0], stores[1]);
    }
}

TEST_CASE_METHOD(Moving, "a move is refused if the name is taken or the scene is damaged and then changes nothing") {
    rig.journal.reset();
    Errc code = Errc::damaged;
    SECTION("another scene has the name") {
        shared->commit(Writes{SceneRow{yard, "lab"}}).value();
        code = Errc::conflict;
    }
    SECTION("a record is damaged") { rig.tamper("UPDATE parts SET blob = x'00' WHERE position = 2"); }
    SECTION("the last record is lost") { rig.tamper("DELETE FROM entries WHERE position = (SELECT head FROM scenes)"); }
    const auto before = shared->read().value()->scenes().value();
    CHECK(move_scene(*rig.store, *shared, "lab").error().code == code);
    CHECK(*shared->read().value()->scenes() == before);
    CHECK(find_scene(*rig.store, "lab"));
}

TEST_CASE_METHOD(Moving, "a scene is not moved while a daemon owns it or into the store that it is in") {
    rig.journal.reset();
    move_scene(*rig.store, *shared, "lab").value();
    const auto daemon = join();
    CHECK(move_scene(*shared, *daemon, "lab").error().code == Errc::invalid_argument);
    CHECK(daemon->claim(Rig::scene("lab").uid)->owner == daemon->self());
    CHECK_THAT(move_scene(*shared, *rig.store, "lab").error().message, Catch::Contains("is in use"));
    CHECK(has_all_of_it(*shared));
}

TEST_CASE_METHOD(Moving, "a restore that is interrupted shows nothing and can be run again") {
    rig.journal.reset();
    const Member tool{.role = MemberRole::tool};
    CHECK_THAT(copy_store(*rig.store, *shared).error().message, Catch::Contains("is using the database"));
    shared->join(tool, long_lease).value();
    FaultyStore target{shared};
    target.plan([](std::span<const Write> writes) { return writes.empty() ? Fault::none : Fault::after; });
    CHECK_FALSE(copy_store(*rig.store, target));
    CHECK(shared->read().value()->scenes()->size() == 1);
    CHECK_FALSE(find_scene(*shared, "lab"));

    shared->join(tool, long_lease).value();
    copy_store(*rig.store, *shared).value();
    CHECK(has_all_of_it(*shared));
    CHECK(shared->census()->scenes.empty());
    CHECK(copy_store(*rig.store, *shared).error().code == Errc::conflict);
}

TEST_CASE_METHOD(Moving, "a backup of a damaged database names the scene and leaves no file until it is deleted") {
    rig.journal.reset();
    move_scene(*rig.store, *shared, "lab").value();
    database.sql(GENERATE("UPDATE diorama.parts SET blob = 'x' WHERE position = 2",
                          "DELETE FROM diorama.parts WHERE position = 2", "UPDATE diorama.scenes SET head = head + 1"));
    const testing::TempDir folder;
    CHECK_THAT(back_up(*shared, folder.file("backup")).error().message, Catch::Contains(R"(scene "lab" is damaged)"));
    CHECK(std::filesystem::is_empty(folder.path()));

    const auto daemon = join();
    daemon->claim(Rig::scene("lab").uid).value();
    Metrics metrics;
    const auto journal = Journal::start(daemon, {}, metrics).value();
    REQUIRE(journal->remove(Rig::scene("lab").uid));
    CHECK(back_up(*shared, folder.file("backup")));
}

}  // namespace diorama::server::store::samples
