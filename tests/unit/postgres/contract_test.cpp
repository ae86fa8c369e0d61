// What every kind of store must do.
#include <catch2/catch.hpp>

#include "server/access/tokens.hpp"
#include "server/asset_service/durable_assets.hpp"
#include "server/history/operations.hpp"
#include "server/store/sqlite_store.hpp"
#include "tests/unit/postgres/cluster.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server::store::samples {
namespace {

using namespace std::string_literals;

struct Sqlite {
    [[nodiscard]] std::shared_ptr<Store> open() const { return SqliteStore::open(folder.path()).value(); }

    testing::TempDir folder;
};

struct PostgreSQL {
    /// It takes the place of the last one.
    std::shared_ptr<Store> open() {
        cluster.database.sql("DO $$ BEGIN DELETE FROM diorama.members; EXCEPTION WHEN OTHERS THEN END $$");
        auto store = cluster.join();
        const auto census = store->census().value();
        for (const auto& scene : census.scenes) store->claim(scene.scene.uid).value();
        return store;
    }

    Cluster cluster;
};

struct Opened {
    void commit(const Writes& writes) const { opened->commit(writes).value(); }
    [[nodiscard]] std::unique_ptr<Snapshot> read() const { return opened->read().value(); }

    std::shared_ptr<Store> opened;
};

template <class Place>
struct Contract : Place, Opened {
    Contract() {
        reopen();
        commit({SceneRow{lab, "lab", true, {1}}, SceneRow{yard, "yard", true, {2}}});
    }

    void reopen() {
        opened.reset();
        opened = Place::open();
    }
};

template <class T>
std::vector<T> sorted(Result<std::vector<T>> values) {
    std::ranges::sort(*values);
    return *values;
}

TEMPLATE_TEST_CASE("a store gives back every row as it was written", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    const std::string name = "'); DROP TABLE versions; -- é \0"s;
    const VersionRow version{lab, name, 1, Revision{10}, 7, ~0ULL};
    store.commit({Part{entry_at(1).key, 0, {0, 255, 0}}, Part{entry_at(1).key, 1, {}}, entry_at(1), version});
    store.reopen();

    const auto snapshot = store.read();
    CHECK(snapshot->scenes()->size() == 2);
    CHECK(*snapshot->scene(lab) == SceneRow{lab, "lab", true, {1}, 1, snapshot->scene(lab)->epoch});
    CHECK(*snapshot->entries({lab}, Order::oldest_first, 5) == std::vector{entry_at(1)});
    CHECK(*snapshot->part(entry_at(1).key, 0) == Blob{0, 255, 0});
    CHECK(snapshot->part(entry_at(1).key, 1)->empty());
    CHECK(*snapshot->versions(lab) == std::vector{version});
    CHECK(snapshot->part(entry_at(1).key, 2).error().code == Errc::not_found);
    CHECK(snapshot->scene(SceneUid{3}).error().code == Errc::not_found);
}

TEMPLATE_TEST_CASE("a store lists a range of one series of one scene in either order", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    for (Position position = 1; position <= 5; ++position) {
        store.commit(
            {entry_at(position), entry_at(position + 10, yard), entry_at(position + 20, lab, Series::checkpoints)});
    }
    CHECK(positions(*store.read(), {lab, Series::journal, 2, 4}) == std::vector<Position>{2, 3, 4});
    CHECK(positions(*store.read(), {lab}, Order::newest_first, 2) == std::vector<Position>{5, 4});
    CHECK(positions(*store.read(), {lab, Series::checkpoints, 25}) == std::vector<Position>{25});
}

TEMPLATE_TEST_CASE("making a commit twice is the same as making it once", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    const Writes writes{Part{entry_at(1).key, 0, {7}}, entry_at(1), SceneRow{lab, "lab", true, {1}},
                        VersionRow{lab, "v"}, DropScene{yard}};
    store.commit(writes);
    store.commit({entry_at(2)});
    store.commit(writes);
    CHECK(positions(*store.read(), {lab}) == std::vector<Position>{1, 2});
    CHECK(store.read()->scene(lab)->head == 2);
    CHECK(store.read()->versions(lab)->size() == 1);
}

TEMPLATE_TEST_CASE("a commit that is refused half way leaves nothing", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    const auto refused = store.opened->commit(Writes{entry_at(1), SceneRow{SceneUid{3}, "lab"}});
    REQUIRE_FALSE(refused);
    CHECK(refused.error().code == Errc::conflict);
    CHECK(positions(*store.read(), {lab}).empty());

    store.commit({SceneRow{lab, "lab", false}, SceneRow{SceneUid{3}, "lab"}});
    CHECK(store.read()->scenes()->size() == 3);
}

TEMPLATE_TEST_CASE("drops take what they name and no more", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    for (const auto scene : {lab, yard}) {
        store.commit({entry_at(1, scene), entry_at(2, scene), Part{{scene, Series::journal, 3}}, entry_at(4, scene),
                      VersionRow{scene, "a"}, VersionRow{scene, "b"}});
    }
    store.commit({DropEntries{{lab, Series::journal, 2, 4}}, DropVersion{lab, "a"}});
    CHECK(positions(*store.read(), {lab}) == std::vector<Position>{1});
    CHECK_FALSE(store.read()->part({lab, Series::journal, 3}, 0));
    CHECK(store.read()->scene(lab)->head == 4);
    CHECK(store.read()->versions(lab)->at(0).name == "b");

    store.commit({DropScene{lab}});
    CHECK(positions(*store.read(), {lab}).empty());
    CHECK(store.read()->versions(lab)->empty());
    CHECK(positions(*store.read(), {yard}).size() == 3);
    CHECK(store.read()->versions(yard)->size() == 2);
}

TEMPLATE_TEST_CASE("a snapshot stands still while commits go on", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    store.commit({entry_at(1)});
    const auto earlier = store.read();
    store.commit({entry_at(2), DropEntries{{lab, Series::journal, 1, 1}}});
    CHECK(positions(*earlier, {lab}) == std::vector<Position>{1});
    CHECK(positions(*store.read(), {lab}) == std::vector<Position>{2});
}

TEMPLATE_TEST_CASE("the later of two writes to a row in one commit wins", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    Entry later = entry_at(1);
    later.kind = 9;
    store.commit({Part{later.key, 0, {1}}, entry_at(1), Part{later.key, 0, {2}}, later, Part{entry_at(2).key},
                  DropEntries{{lab, Series::journal, 2}}, Part{entry_at(3).key, 0, {3}}});
    CHECK(*store.read()->entries({lab}, Order::oldest_first, SIZE_MAX) == std::vector{later});
    CHECK(*store.read()->part(later.key, 0) == Blob{2});
    CHECK_FALSE(store.read()->part(entry_at(2).key, 0));
    CHECK(*store.read()->part(entry_at(3).key, 0) == Blob{3});
}

TEMPLATE_TEST_CASE("parts of any size are read in any order", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    const auto blob_at = [](Position position, std::uint32_t index) {
        return Blob(position % 10 == 0 ? 3'000'000 : position, static_cast<std::uint8_t>(position + index));
    };
    Writes writes;
    for (Position position = 1; position <= 40; ++position) {
        for (const auto index : {0U, 1U})
            writes.emplace_back(Part{entry_at(position).key, index, blob_at(position, index)});
    }
    store.commit(writes);

    const auto snapshot = store.read();
    const auto is_right = [&](Position position, std::uint32_t index) {
        return *snapshot->part(entry_at(position).key, index) == blob_at(position, index);
    };
    for (Position position = 1; position <= 40; ++position) CHECK((is_right(position, 0) && is_right(position, 1)));
    for (const Position position : {7, 7, 6, 39, 8, 9}) CHECK(is_right(position, 1));
    CHECK(snapshot->part(entry_at(9).key, 2).error().code == Errc::not_found);
    CHECK(snapshot->part(entry_at(10, yard).key, 0).error().code == Errc::not_found);
}

TEMPLATE_TEST_CASE("mentions go with their entries and holdings with their asset or token", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    const TokenRow all{TokenId{1}, {1}, "ann"};
    const TokenRow own{TokenId{2}, {2}, "bob", Role::editor, lab};
    store.commit({AssetPart{"a", 0, {5}}, AssetRow{"a", 1, 1}, AssetPart{"b", 0, {6}}, AssetRow{"b", 1, 1},
                  AssetPart{"c", 0, {7}}, Mention{entry_at(1).key, "a"}, Mention{entry_at(2).key, "b", false},
                  Mention{entry_at(1, yard).key, "d"}, all, own, Holding{all.id, "a"}, Holding{all.id, "b"},
                  Holding{own.id, "b"}});
    using Ids = std::vector<AssetId>;
    CHECK(sorted(store.read()->mentioned_assets(false)) == Ids{"a", "b", "d"});
    CHECK(sorted(store.read()->mentioned_assets(true)) == Ids{"a", "d"});
    CHECK(*store.read()->attached_assets(lab) == Ids{"a"});
    CHECK(*store.read()->unfinished_assets() == Ids{"c"});

    store.commit({DropEntries{{lab, Series::journal, 1, 1}}, DropAsset{"a"}, DropAsset{"c"}});
    CHECK(sorted(store.read()->mentioned_assets(false)) == Ids{"b", "d"});
    CHECK(store.read()->unfinished_assets()->empty());
    CHECK(store.read()->holdings()->size() == 2);
    store.commit({DropScene{lab}});
    CHECK(store.read()->tokens()->size() == 1);
    CHECK(store.read()->holdings()->size() == 1);
    store.commit({DropToken{all.id}});
    CHECK(store.read()->holdings()->empty());
}

TEMPLATE_TEST_CASE("a mention of something that is no id does not fail its commit", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    store.commit({Mention{entry_at(1).key, "\0\xFF"s + std::string(62, 'a'), false}, entry_at(1)});
    CHECK(positions(*store.read(), {lab}) == std::vector<Position>{1});
}

TEMPLATE_TEST_CASE("an asset of several parts is read back whole and in ranges", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    Bytes bytes(asset_part_bytes + 1000);
    for (std::size_t at = 0; at < bytes.size(); at += 251) bytes[at] = static_cast<std::uint8_t>(at);
    const auto id = AssetLibrary::open(make_durable_store(*store.opened)).value()->put(bytes).value();
    store.reopen();
    CHECK((verified_asset(*store.read(), store.read()->assets()->at(0)).value() == bytes));
    const auto across = make_durable_store(*store.opened)->read(id, asset_part_bytes - 500, 1000).value();
    CHECK(std::ranges::equal(across, std::span{bytes}.subspan(asset_part_bytes - 500, 1000)));
}

TEMPLATE_TEST_CASE("tokens last until they are revoked", "", Sqlite, PostgreSQL) {
    Contract<TestType> store;
    const auto load = [&] {
        auto tokens = std::make_unique<Tokens>();
        tokens->load(store.opened.get()).value();
        tokens->require();
        return tokens;
    };
    const auto kept =
        load()->create({}, {.user = "é'\0"s, .role = Role::editor, .scene = "lab", .scene_uid = lab}).value();
    const auto revoked = load()->create({}, {.user = "bob"}).value();
    load()->revoke({}, revoked.token.id).value();
    store.reopen();
    const Token found = *load()->identify(kept.text)->token();
    CHECK(found.user == kept.token.user);
    CHECK(found.scene == "lab");
    CHECK(found.created_us == kept.token.created_us);
    CHECK(load()->identify(revoked.text).error().code == Errc::unauthorized);
}

TEMPLATE_TEST_CASE("a scene keeps its records and checkpoints and versions and drops old history", "", Sqlite,
                   PostgreSQL) {
    TestType place;
    Metrics metrics;
    const auto scene = Rig::scene("lab");
    std::string named;
    std::string latest;
    {
        const auto journal = Journal::start(place.open(), {.retention = {.age = {}}}, metrics).value();
        journal->create(scene, nullptr).value();
        const auto open = OpenScene::open(*journal, scene).value();
        open->settle().value();
        History{*journal}.name_version(scene, "early", open->apply(R"([{"op": "create", "name": "arm"}])")).value();
        named = open->nodes();
        const auto expired = open->apply(R"([{"op": "create", "name": "hand", "parent": "arm"}])");
        open->apply(R"([{"op": "create", "name": "crate"}])");
        open->checkpoint();
        REQUIRE(testing::wait_until([&] { return !History{*journal}.rebuild(scene, expired); }));
        open->apply(R"([{"op": "destroy", "node": "crate"}])");
        latest = open->nodes();
    }
    const auto journal = Journal::start(place.open(), {}, metrics).value();
    CHECK(OpenScene::open(*journal, scene).value()->nodes() == latest);
    CHECK(nodes_of(History{*journal}.rebuild(scene, "early").value()->state) == named);
    CHECK(verify(journal->store())->verdict());

    journal->remove(scene.uid).value();
    CHECK(testing::wait_until([&] { return journal->store().read().value()->scenes()->empty(); }));
}

}  // namespace
}  // namespace diorama::server::store::samples
