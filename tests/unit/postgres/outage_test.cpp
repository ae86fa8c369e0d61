// Opening a database, and what happens while it is away.
#include <catch2/catch.hpp>
#include <future>

#include "server/postgres/connection.hpp"
#include "tests/support/client/proxy.hpp"
#include "tests/unit/postgres/cluster.hpp"

namespace diorama::server::store::samples {
namespace {

using Catch::Contains;

constexpr postgres::Options impatient{.silence_max = std::chrono::milliseconds{500}};

bool unavailable(const auto& outcome) { return !outcome && outcome.error().code == Errc::unavailable; }

/// On a busy machine, an impatient store can also fail when nothing is wrong.
bool soon(const auto& call) {
    return testing::wait_until([&] { return !!call(); });
}

std::shared_ptr<SharedStore> impatient_owner_of_lab(const std::string& url) {
    std::shared_ptr<SharedStore> store;
    REQUIRE(soon([&] {
        if (auto opened = postgres::open_store(url, impatient)) store = std::move(*opened);
        return store;
    }));
    REQUIRE(soon([&] { return store->join({}, long_lease); }));
    REQUIRE(soon([&] { return store->commit(Writes{SceneRow{lab, "lab"}}); }));
    return store;
}

}  // namespace

TEST_CASE_METHOD(Cluster, "daemons that start together make one schema") {
    CHECK(postgres::open_store(database.url(), {.create = false}).error().code == Errc::not_found);
    std::array<std::future<std::string>, 3> keys;
    for (auto& key : keys) key = std::async(std::launch::async, [&] { return join()->cluster_key(); });
    const auto key = keys[0].get();
    CHECK(keys[1].get() == key);
    CHECK(keys[2].get() == key);
}

TEST_CASE_METHOD(Cluster, "a schema that this release cannot use is refused with the reason") {
    std::ignore = join();
    database.sql("UPDATE diorama.format SET version = 99");
    const auto newer = postgres::open_store(database.url()).error();
    CHECK(newer.code == Errc::unsupported);
    CHECK_THAT(newer.message, Contains("format 99, from a newer release"));
    database.sql("DROP TABLE diorama.format");
    CHECK_THAT(postgres::open_store(database.url()).error().message, Contains("not a Diorama store"));
}

TEST_CASE_METHOD(Cluster, "no error about a URL shows its password") {
    const auto [password, rest, cause] = GENERATE(table<const char*, const char*, const char*>({
        {"hush-hush", "", "password authentication failed"},
        {"hush@hush", "", "%40"},
        {"hush/hush", "", "%2F"},
        {"hush%hush", "", "%25"},
        {"hush", "?hush=1", "libpq's options"},
    }));
    const auto url = fmt::format("postgresql://diorama:{}@127.0.0.1:{}/postgres{}", password, database.port(), rest);
    CHECK_THAT(postgres::open_store(url).error().message, Contains(cause) && !Contains("hush") && !Contains("\n"));
}

TEST_CASE_METHOD(TwoMembers, "calls fail with the cause while the database is down and work when it is back") {
    first->commit(Writes{entry_at(1)}).value();
    database.kill();
    CHECK_THAT(first->commit(Writes{entry_at(2)}).error().message, Contains("Connection refused"));
    CHECK(unavailable(first->read()));
    CHECK(unavailable(first->renew({}, long_lease)));
    database.start();
    CHECK(first->renew({}, long_lease));
    CHECK(first->commit(Writes{entry_at(2)}));

    // Connections that broke while they were idle cost no call.
    database.restart();
    CHECK(first->commit(Writes{entry_at(3)}));
    CHECK(journal_of(lab) == std::vector<Position>{1, 2, 3});
    first->release(std::vector{lab}, false).value();
    CHECK(first->await_members());
}

TEST_CASE_METHOD(Cluster, "no call waits for ever on a database that has gone silent") {
    testing::Proxy proxy{database.port()};
    const auto store = impatient_owner_of_lab(testing::Postgres::url_of({proxy.port()}));
    REQUIRE(soon([&] { return store->renew({}, long_lease); }));
    REQUIRE(soon([&] { return store->read(); }));
    proxy.stall(true);
    CHECK(unavailable(store->commit(Writes{entry_at(1)})));
    CHECK(unavailable(store->renew({}, impatient.silence_max)));
    CHECK(unavailable(store->read()));
    CHECK_THAT(store->commit(Writes{entry_at(1)}).error().message, Contains("timeout expired"));
    proxy.stall(false);
    CHECK(soon([&] { return store->commit(Writes{entry_at(1)}); }));
}

TEST_CASE_METHOD(TwoMembers, "a transaction that was given up cannot land after the next one") {
    const auto session = "FROM pg_stat_activity WHERE application_name LIKE 'dioramad % write'";
    const auto name = database.sql(fmt::format("SELECT application_name {}", session));
    database.sql(fmt::format("SELECT pg_terminate_backend(pid, 60000) {}", session));
    // As if the server had yet to hear that the store has hung up.
    const auto delayed = postgres::Connection::open(database.url(), name, testing::patience).value();
    first->commit(Writes{entry_at(1)}).value();
    CHECK_FALSE(delayed->run(postgres::Query{"DELETE FROM entries"}));
    CHECK(journal_of(lab) == std::vector<Position>{1});
}

TEST_CASE_METHOD(TwoMembers, "a commit whose wait for the standby is cancelled is not a success") {
    database.sql("ALTER SYSTEM SET synchronous_commit = off");
    database.add_standby()->stop();
    auto commit = std::async(std::launch::async, [&] { return first->commit(Writes{entry_at(1)}); });
    const auto cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    REQUIRE(testing::wait_until([&] { return database.sql(cancel) == "t"; }));
    CHECK_THAT(commit.get().error().message, Contains("did not reach the synchronous standby"));
}

TEST_CASE_METHOD(Cluster, "a store follows the primary to a promoted standby and loses no commit") {
    const auto standby = database.add_standby();
    const auto store = join_at(testing::Postgres::url_of({standby->port(), database.port()}), patient);
    store->commit(Writes{SceneRow{lab, "lab"}, entry_at(1)}).value();
    database.kill();
    CHECK(unavailable(store->commit(Writes{entry_at(2)})));
    standby->promote();
    CHECK(store->renew({}, long_lease));
    CHECK(store->commit(Writes{entry_at(2)}));
    CHECK(positions(*store->read().value(), {lab}) == std::vector<Position>{1, 2});
}

}  // namespace diorama::server::store::samples
