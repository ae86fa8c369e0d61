// What daemons keep in memory of the tokens and assets that they share.
#include <atomic>
#include <catch2/catch.hpp>
#include <future>

#include "server/asset_service/durable_assets.hpp"
#include "server/asset_service/shared_catalogue.hpp"
#include "tests/unit/postgres/cluster.hpp"

namespace diorama::server::store::samples {
namespace {

/// The parts of a daemon that cache what the store holds.
struct Caches {
    explicit Caches(std::shared_ptr<SharedStore> joined) : store{std::move(joined)} {
        tokens.load(store.get()).value();
        tokens.require();
        following = tokens.follow([this](TokenId id) { last_revoked = id; }).value();
    }

    /// One pass of the collector, with an hour's grace.
    void collect(std::vector<AssetId> used_in_memory = {}) const {
        catalogue->collect([&]() -> Result<std::vector<AssetId>> { return used_in_memory; }, long_lease).value();
        store->await_members().value();
    }

    std::shared_ptr<SharedStore> store;
    Tokens tokens;
    std::atomic<TokenId> last_revoked{};
    std::unique_ptr<Following> following;
    std::shared_ptr<AssetLibrary> library = AssetLibrary::open(make_durable_store(*store)).value();
    AssetRights rights{*library, tokens, store.get()};
    std::unique_ptr<SharedCatalogue> catalogue = SharedCatalogue::open(rights, *store).value();
};

struct TwoDaemons : TwoMembers {
    /// Lets the grace time of every asset run out, once both daemons have reported what they touched.
    void age_assets() const {
        here.collect();
        there.collect();
        database.sql("UPDATE diorama.assets SET used_at = now() - interval '2 hours'");
    }

    void collect_thoroughly() const {
        for (int pass = 0; pass < 3; ++pass) {
            here.collect();
            there.collect();
        }
    }

    [[nodiscard]] bool is_stored(const AssetId& id) const { return !!first->read().value()->asset_part(id, 0); }

    Caches here{first};
    Caches there{second};
};

const Token lab_editor{.user = "ed", .role = Role::editor, .scene = "lab", .scene_uid = lab};

}  // namespace

TEST_CASE_METHOD(TwoDaemons, "a token works at once on every daemon and stops at once when it is revoked") {
    const auto made = here.tokens.create({}, lab_editor, Tokens::Keeping::in_memory).value();
    std::atomic<int> ended = 0;
    const auto watch = there.tokens.identify(made.text)->on_revoked([&] { ++ended; });
    here.tokens.revoke({}, made.token.id).value();
    CHECK_FALSE(there.tokens.identify(made.text));
    CHECK(ended == 1);
    CHECK(there.last_revoked == made.token.id);
}

TEST_CASE_METHOD(TwoDaemons, "a scene's tokens end on every daemon with the scene") {
    const auto made = there.tokens.create({}, lab_editor).value();
    first->commit(Writes{SceneRow{lab, "lab", false}}).value();
    first->await_members().value();
    CHECK_FALSE(there.tokens.identify(made.text));
}

TEST_CASE_METHOD(TwoDaemons, "daemons that start together make one admin token") {
    const auto start = [](Tokens& tokens) {
        return tokens.exclusively([&]() -> Status {
            if (!tokens.has_admin()) DIORAMA_TRY(tokens.create({}, admin_token()));
            return {};
        });
    };
    auto other = std::async(std::launch::async, start, std::ref(there.tokens));
    CHECK(start(here.tokens));
    CHECK(other.get());
    CHECK(first->read().value()->tokens()->size() == 1);
}

TEST_CASE_METHOD(TwoDaemons, "an asset and the right to it are known at once on every daemon") {
    const auto token = here.tokens.create({}, lab_editor).value().text;
    const auto other = here.tokens.create({}, lab_editor).value().text;
    const auto id = here.rights.put(*here.tokens.identify(token), {Bytes{1, 2, 3}})->at(0);
    CHECK(*there.library->bytes(id) == Bytes{1, 2, 3});
    CHECK(there.rights.known_to_allow(*there.tokens.identify(token), id));
    CHECK_FALSE(there.rights.known_to_allow(*there.tokens.identify(other), id));
    CHECK(Caches{join()}.library->info(id));
}

TEST_CASE_METHOD(TwoDaemons, "collection keeps whatever any daemon needs and drops the rest") {
    const auto put = [&](std::uint8_t byte) { return here.library->put({byte}).value(); };
    const auto unused = put(1);
    const auto mentioned = put(2);
    const auto checked = put(3);
    const auto put_again = put(4);
    const auto in_memory = put(5);
    const auto image = put(6);
    const AssetId surface = "5f";
    const AssetId half_stored = "aa";
    first
        ->commit(Writes{AssetRow{surface, raw(AssetKind::surface), 0, 0, image}, Mention{entry_at(1).key, surface},
                        Mention{entry_at(1).key, mentioned}, AssetPart{half_stored, 0, {1}}})
        .value();
    age_assets();

    there.library->touch(checked);
    std::ignore = put(4);
    here.collect();
    CHECK_FALSE(there.library->info(unused));
    CHECK(there.library->info(checked));
    // Until the other daemon has spoken, nothing goes for good.
    here.collect();
    here.collect();
    CHECK(is_stored(unused));
    there.collect({in_memory});
    collect_thoroughly();

    CHECK_FALSE(is_stored(unused));
    CHECK(is_stored(half_stored));
    for (const auto& id : {mentioned, checked, put_again, in_memory, image}) {
        CHECK(here.library->bytes(id));
        CHECK(there.library->bytes(id));
    }
    CHECK(there.library->put({1}));
    CHECK(here.library->bytes(unused));
}

TEST_CASE_METHOD(TwoDaemons, "a daemon that missed the collection of an asset forgets it") {
    const auto gone = here.library->put({1}).value();
    const auto kept = here.library->put({2}).value();
    first->commit(Writes{DropAsset{gone}}).value();
    first->await_members().value();
    CHECK_FALSE(here.library->info(gone));
    CHECK_FALSE(there.library->info(gone));
    CHECK(there.library->info(kept));
}

TEST_CASE_METHOD(TwoMembers, "an asset whose parts were collected while it was stored is not listed") {
    CHECK_THAT(first->commit(Writes{AssetRow{"aa", 0, 5}}).error().message, Catch::Contains("upload it again"));
    CHECK(first->read().value()->assets()->empty());
}

}  // namespace diorama::server::store::samples
