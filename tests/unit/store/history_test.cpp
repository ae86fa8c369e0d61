#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <map>
#include <random>

#include "server/history/diff.hpp"
#include "server/history/operations.hpp"
#include "server/store/sqlite.hpp"
#include "tests/support/wait.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server {
namespace {

using Catch::Contains;
using store::Series;
using testing::wait_until;
using Names = std::vector<std::string>;
using Numbers = std::vector<std::uint64_t>;

StoredScene lab_scene() { return Rig::scene("lab"); }

std::string move_to(int x) { return fmt::format(R"([{{"op": "ensure", "path": "/a", "position": [{}, 0, 0]}}])", x); }

Numbers revisions_of(const HistoryPage& page) {
    Numbers revisions;
    for (const auto& entry : page.entries) revisions.push_back(raw(entry.revision));
    return revisions;
}

Numbers listed(const Rig& rig) { return revisions_of(rig.history().list(lab_scene(), {}, 10'000).value()); }

/// A batch of any kind of change to a few nodes. It may be one that is refused.
Batch random_batch(std::mt19937& random) {
    const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
    const auto name = [&] { return fmt::format("n{}", pick(8)); };
    const Vec3 place{pick(9), pick(9), pick(9)};
    switch (pick(8)) {
        case 0: return {op::Destroy{name()}};
        case 1: return {op::Reparent{name(), name()}};
        case 2: return {op::Set{name(), {.z_order = pick(3), .metadata = Metadata{{{name(), {"1"}}}}}}};
        case 3: return {op::Attach{name(), {.name = name(), .data = Sprite{}}}, op::SaveInitial{name()}};
        case 4: return {op::RunAction{name(), {.type = ActionType::move_by, .duration = 1, .value = {1, 2, 3}}}};
        default: return {op::Ensure{"/" + name(), {.position = place}}};
    }
}

}  // namespace

TEST_CASE("every revision that history lists is rebuilt exactly") {
    const auto seed = GENERATE(1U, 2U, 3U);
    CAPTURE(seed);
    std::mt19937 random{seed};
    Rig rig{{.checkpoint_floor_bytes = 16 * limits::kibibyte}};
    auto scene = rig.create("lab");
    std::map<Revision, std::string> seen;
    for (int round = 0; round < 200; ++round) {
        if (random() % 3 == 0) {
            scene->authority.tick(0.25);
        } else {
            std::ignore = scene->authority.apply(random_batch(random));
        }
        scene->hand_over();
        seen[scene->authority.revision()] = scene->nodes();
        if (round % 70 == 69) {
            scene.reset();
            scene = rig.open("lab");
        }
    }
    REQUIRE(scene->settle());

    const auto revisions = listed(rig);
    CHECK(revisions.size() > 50);
    CHECK(std::ranges::adjacent_find(revisions, std::less_equal{}) == revisions.end());
    for (const auto revision : revisions) {
        const auto past = rig.history().rebuild(lab_scene(), Revision{revision}).value();
        CHECK(raw(past->rest.revision) == revision);
        CHECK(nodes_of(past->state) == seen.at(Revision{revision}));
    }
    CHECK(verify(*rig.store)->verdict());
}

TEST_CASE("history says who changed what and when") {
    Rig rig;
    const auto scene = rig.create("lab");
    scene->apply(R"([{"op": "create", "name": "a", "scale": [2, 2, 2]}, {"op": "create", "name": "b"}])");
    scene->apply(R"([{"op": "set", "node": "b", "visible": false, "position": [1, 0, 0]}])", {.author = "bob"});
    scene->apply(R"([{"op": "destroy", "node": "a"}])");

    const auto entries = rig.history().list(lab_scene(), {}, 10)->entries;
    REQUIRE(entries.size() == 3);
    const auto& made = entries[2].nodes;
    REQUIRE(made.size() == 2);
    CHECK(entries[2].fields.empty());
    CHECK(entries[1].author == "bob");
    CHECK(entries[1].summary == "set");
    CHECK(entries[1].nodes == std::vector{made[1]});
    CHECK(entries[1].fields == Names{"position", "visible"});
    CHECK(entries[0].nodes == std::vector{made[0]});
    CHECK(entries[2].time_us > 0);
}

TEST_CASE("history is paged from the newest") {
    Rig rig;
    const auto scene = rig.create("lab");
    for (int x = 1; x <= 600; ++x) scene->submit(move_to(x));
    REQUIRE(scene->settle());

    const auto first = rig.history().list(lab_scene(), {}, 2).value();
    CHECK(revisions_of(first) == Numbers{600, 599});
    CHECK(first.more);
    const auto last = rig.history().list(lab_scene(), Revision{3}, 2).value();
    CHECK(revisions_of(last) == Numbers{2, 1});
    CHECK_FALSE(last.more);
    CHECK(rig.history().list(lab_scene(), Revision{0}, 2)->entries.empty());
    CHECK(listed(rig).size() == 600);
    CHECK(rig.history().list(lab_scene(), {}, 0).error().code == Errc::invalid_argument);
    CHECK(rig.history().list(lab_scene(), {}, limits::history_page + 1).error().code == Errc::limit_exceeded);
}

TEST_CASE("a revision inside merged motion is refused with its nearest neighbours") {
    Rig rig;
    const auto scene = rig.create("lab");
    scene->apply(R"([{"op": "create", "name": "a"},
                     {"op": "run_action", "node": "a", "action": {"type": "move_by", "duration": 9, "value": [9, 0, 0]}}])");
    for (int tick = 0; tick < 4; ++tick) scene->authority.tick(1);
    scene->apply("[]");

    CHECK(listed(rig) == Numbers{6, 5, 1});
    const auto error = rig.history().rebuild(lab_scene(), Revision{3}).error();
    CHECK(error.code == Errc::not_found);
    CHECK_THAT(error.message, Contains("the nearest are 1 and 5"));
    CHECK_THAT(rig.history().rebuild(lab_scene(), Revision{~0ULL}).error().message, Contains("the newest is 6"));
    CHECK(rig.history().rebuild(lab_scene(), Revision{0}).value()->state.node_count == 0);
}

TEST_CASE("a version has one revision and a name that cannot be taken for one") {
    Rig rig;
    const auto scene = rig.create("lab");
    scene->apply(move_to(1));
    scene->apply(move_to(2));
    auto history = rig.history();
    CHECK(history.name_version(lab_scene(), "two", Revision{2}));
    CHECK(history.name_version(lab_scene(), "one", Revision{1}));
    CHECK(history.name_version(lab_scene(), "one", Revision{1}));
    CHECK(history.name_version(lab_scene(), "one", Revision{2}).error().code == Errc::conflict);
    CHECK(history.name_version(lab_scene(), "three", Revision{3}).error().code == Errc::not_found);
    for (const auto* name : {"", "12", "a\nb", "\xFF"}) {
        CHECK(history.name_version(lab_scene(), name, Revision{1}).error().code == Errc::invalid_argument);
    }
    CHECK(history.name_version(lab_scene(), std::string(257, 'v'), Revision{1}).error().code == Errc::limit_exceeded);
    CHECK(history.versions(lab_scene())->at(0).name == "one");

    CHECK(history.delete_version(lab_scene(), "one"));
    CHECK(history.delete_version(lab_scene(), "one").error().code == Errc::not_found);
    CHECK(history.versions(lab_scene())->size() == 1);
}

TEST_CASE("history goes once it is old but a named version stays until its name is deleted") {
    Rig rig;
    auto scene = rig.create("lab");
    std::string named;
    for (int x = 1; x <= 9; ++x) {
        scene->apply(move_to(x));
        if (x == 5) named = scene->nodes();
        if (x % 3 == 0) rig.checkpoint(*scene);
    }
    scene->apply(move_to(10));
    rig.history().name_version(lab_scene(), "keep", Revision{5}).value();
    CHECK(listed(rig).size() == 10);

    scene.reset();
    rig.options.retention.age = {};
    rig.restart();
    rig.journal->prune(lab_scene().uid);
    CHECK(wait_until([&] { return rig.entries("lab", Series::checkpoints).size() == 2; }));
    CHECK(listed(rig) == Numbers{10, 5, 4});
    CHECK(nodes_of(rig.history().rebuild(lab_scene(), "keep").value()->state) == named);
    CHECK_THAT(rig.history().rebuild(lab_scene(), Revision{7}).error().message, Contains("the nearest are 5 and 9"));
    CHECK(verify(*rig.store)->verdict());

    rig.history().delete_version(lab_scene(), "keep").value();
    CHECK(wait_until([&] { return rig.entries("lab", Series::checkpoints).size() == 1; }));
    CHECK(listed(rig) == Numbers{10});
    CHECK_THAT(rig.history().rebuild(lab_scene(), Revision{5}).error().message, Contains("the oldest is 9"));
}

TEST_CASE("a scene that is written for ever stays within its allowance of bytes") {
    constexpr std::uint64_t allowance = 128 * limits::kibibyte;
    Rig rig{{.retention = {.bytes = allowance}}};
    auto scene = rig.create("lab");
    const auto stored_bytes = [&] {
        std::uint64_t bytes = 0;
        for (const auto series : {Series::journal, Series::checkpoints}) {
            for (const auto& entry : rig.entries("lab", series)) bytes += entry.bytes;
        }
        return bytes;
    };
    for (int round = 0; round < 30; ++round) {
        for (int x = 0; x < 100; ++x) scene->submit(move_to(x));
        REQUIRE(scene->settle());
        REQUIRE(wait_until([&] {
            scene->hand_over();
            return stored_bytes() <= allowance * 5 / 4;
        }));
    }
    CHECK(rig.metrics.journal_bytes.value() > 8 * allowance);
    CHECK(stored_bytes() > allowance / 4);
    const auto nodes = scene->nodes();
    scene.reset();
    rig.restart();
    CHECK(std::filesystem::file_size(rig.file()) < 4 * allowance);
    CHECK(rig.open("lab")->nodes() == nodes);
}

TEST_CASE("a fork starts at its revision with no retry table and never reuses an id") {
    Rig rig;
    const auto scene = rig.create("lab");
    const auto client = scene->authority.admit_client();
    const auto granted = scene->authority.reserve_ids(client, 10).value();
    scene->apply(move_to(1), {.client = client, .sequence = 1});
    const auto nodes = scene->nodes();
    scene->apply(move_to(2));

    rig.journal->create(Rig::scene("fork"), rig.history().rebuild(lab_scene(), Revision{1}).value().get()).value();
    const auto fork = rig.open("fork");
    auto& authority = fork->authority;
    CHECK(fork->nodes() == nodes);
    CHECK(authority.revision() == Revision{1});
    CHECK(authority.clients().whole().rows.empty());
    const auto newcomer = authority.admit_client();
    CHECK(newcomer > client);
    CHECK(authority.reserve_ids(newcomer, 10)->first >= granted.end);
    CHECK(authority.apply({op::Create{}})->created.at(0) > NodeId{1});
}

TEST_CASE("a diff has the values before and after of only what changed") {
    Rig rig;
    const auto scene = rig.create("lab");
    scene->apply(R"([{"op": "create", "name": "a"}, {"op": "create", "name": "b", "parent": "a"},
                     {"op": "create", "name": "c"}, {"op": "create", "name": "d", "parent": "c"},
                     {"op": "create", "name": "e", "size": [1, 2]}])");
    const auto from = scene->authority.scene().pin();
    scene->apply(R"([{"op": "set", "node": "a", "position": [1, 0, 0], "visible": false, "metadata": {"k": 1}},
                     {"op": "reparent", "node": "e", "parent": "a"}, {"op": "set", "node": "e", "size": [0, 0]},
                     {"op": "destroy", "node": "c"}, {"op": "create", "name": "f"}])");
    const auto to = scene->authority.scene().pin();

    const auto found = diff(from, to);
    CHECK(to.names[found.created.at(0)] == "f");
    CHECK(found.destroyed.size() == 2);
    CHECK(diff(to, to).empty());
    CHECK_THAT(diff_json(from, Revision{1}, to, Revision{2}),
               Catch::EndsWith(R"("changed":[{"id":1,"name":"a",)"
                               R"("before":{"position":[0,0,0],"visible":true,"metadata":{}},)"
                               R"("after":{"position":[1,0,0],"visible":false,"metadata":{"k":1}}},)"
                               R"({"id":5,"name":"e","before":{"parent":0,"size":[1,2]},)"
                               R"("after":{"parent":1,"size":[0,0]}}]})"));
}

TEST_CASE("verify finds damage in old history that opening never reads") {
    Rig rig;
    auto scene = rig.create("lab");
    scene->apply(move_to(1));
    scene->apply(move_to(2));
    rig.checkpoint(*scene);
    rig.history().name_version(lab_scene(), "first", Revision{1}).value();
    scene.reset();
    rig.tamper(GENERATE("UPDATE parts SET blob = x'00' WHERE series = 0 AND position = 2",
                        "DELETE FROM entries WHERE series = 0 AND position IN (2, 3)",
                        "UPDATE versions SET position = 3"));

    CHECK(rig.open("lab")->authority.scene().state().node_count == 1);
    CHECK_THAT(verify(*rig.store)->verdict().error().message, Contains(R"("lab" is damaged at revision 1)"));
    CHECK(rig.history().rebuild(lab_scene(), "first").error().code == Errc::damaged);
}

TEST_CASE("a ruined page of one scene's records leaves the other scenes open") {
    constexpr std::size_t page_bytes = 16384;
    Rig rig;
    // The ruined page is the first of its table, and far from any row of the other scene.
    const StoredScene sick{{"sick"}, store::SceneUid{1}};
    const StoredScene well{{"well"}, store::SceneUid{2}};
    for (const auto& stored : {sick, well}) {
        rig.journal->create(stored, nullptr).value();
        const auto scene = OpenScene::open(*rig.journal, stored).value();
        REQUIRE(scene->settle());
        for (int x = 1; x <= 1200; ++x) scene->submit(move_to(x));
    }
    rig.journal.reset();
    rig.store.reset();
    const auto pages = sqlite::Connection::open(rig.file(), sqlite::Connection::Mode::read)
                           .value()
                           ->values<std::size_t>("SELECT pageno FROM dbstat WHERE name = 'entries' AND path = '/000/'")
                           .value();
    std::fstream{rig.file()}.seekp(static_cast<std::streamoff>((pages.at(0) - 1) * page_bytes))
        << std::string(page_bytes, 'U');

    rig.restart();
    CHECK_THAT(OpenScene::open(*rig.journal, sick).error().message, Contains(R"(scene "sick" is damaged)"));
    CHECK(OpenScene::open(*rig.journal, well).value()->settle());
}

TEST_CASE("a store with any one of its pages overwritten is refused or whole and never wrong") {
    constexpr std::size_t page_bytes = 16384;
    Rig rig;
    auto scene = rig.create("lab");
    for (int x = 1; x <= 60; ++x) scene->submit(move_to(x));
    rig.checkpoint(*scene);
    scene->apply(move_to(61));
    const auto nodes = scene->nodes();
    scene.reset();
    const auto original = rig.folder.path() / "original";
    back_up(rig.folder.path(), original).value();

    for (std::size_t at = 0; at < std::filesystem::file_size(original); at += page_bytes) {
        CAPTURE(at);
        const testing::TempDir folder;
        std::filesystem::copy(original, folder.file("diorama.db"));
        std::fstream{folder.file("diorama.db")}.seekp(static_cast<std::streamoff>(at)) << std::string(page_bytes, 'U');

        const auto findings = verify(folder.path());
        CHECK_FALSE((findings && findings->verdict()));
        const auto journal = Journal::start(folder.path(), {}, rig.metrics);
        const auto opened = journal ? OpenScene::open(**journal, lab_scene()) : journal.error();
        CHECK((opened ? (*opened)->nodes() == nodes : opened.error().code == Errc::damaged));
    }
}

}  // namespace diorama::server
