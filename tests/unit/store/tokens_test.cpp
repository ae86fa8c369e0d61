// Tokens on a real store that fails or is damaged.
#include "server/access/tokens.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "server/store/sqlite_store.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/unit/store/faulty_store.hpp"

namespace diorama::server {
namespace {

struct TokenBench {
    TokenBench() { reload(); }

    void reload() {
        tokens.emplace();
        tokens->load(&disk).value();
        tokens->require();
    }

    testing::TempDir folder;
    FaultyStore disk{store::SqliteStore::open(folder.path()).value()};
    std::optional<Tokens> tokens;
};

TEST_CASE("the digest of a token is the one that stores already hold") {
    const Token token{.user = "cora", .role = Role::editor, .scene_uid = protocol::SceneUid{7}, .subtree = NodeId{9}};
    const Digest digest = digest_of("dio_5_example", token);
    CHECK(fmt::format("{:02x}", fmt::join(digest, "")) ==
          "a367647eceaa60821afb01f082031357654a4cdb1a93263ebc07a2917da97ba5");
}

TEST_CASE_METHOD(TokenBench, "a token whose stored rights have changed opens nothing") {
    const auto made = tokens->create({}, {.user = "vera"}).value();
    reload();
    REQUIRE(tokens->identify(made.text));

    auto row = disk.read().value()->tokens().value().at(0);
    row.role = Role::admin;
    disk.commit(std::vector<store::Write>{row}).value();
    reload();
    CHECK(tokens->identify(made.text).error().code == Errc::unauthorized);
}

TEST_CASE_METHOD(TokenBench, "a revocation that the store fails still stops the token and can be repeated") {
    const auto made = tokens->create({}, {.user = "vera"}).value();
    int ended = 0;
    const auto watch = tokens->identify(made.text)->on_revoked([&] { ++ended; });
    disk.plan([](auto /*writes*/) { return Fault::before; });
    CHECK(tokens->revoke({}, made.token.id).error().code == Errc::unavailable);
    CHECK_FALSE(tokens->identify(made.text));
    CHECK_FALSE(tokens->create({}, {.user = "ed"}));
    CHECK(tokens->list({}).size() == 1);

    disk.plan({});
    CHECK(tokens->revoke({}, made.token.id));
    CHECK(ended == 1);
    reload();
    CHECK(tokens->empty());
}

TEST_CASE_METHOD(TokenBench, "a token that is being made as its scene is deleted does not outlive it") {
    const protocol::SceneUid scene{7};
    const auto delete_meanwhile = [&](const Tokens::Created& /*made*/) {
        tokens->forget_scene(scene);
        return Status{};
    };
    const Token wanted{.user = "ed", .scene = "lab", .scene_uid = scene};
    CHECK(tokens->create({}, wanted, Tokens::Keeping::stored, delete_meanwhile).error().code == Errc::not_found);
    CHECK(tokens->empty());
    reload();
    CHECK(tokens->empty());
}

}  // namespace
}  // namespace diorama::server
