// Opening a database, and what happens while it is away.
#include <catch2/catch.hpp>
#include <csignal>
#include <future>

#include "server/postgres/connection.hpp"
#include "server/postgres/format.hpp"
#include "tests/support/client/proxy.hpp"
#include "tests/unit/postgres/cluster.hpp"
#include "tests/unit/store/rig.hpp"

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

TEST_CASE_METHOD(TwoMembers, "an upgrade of a database takes each missing step once or else none") {
    const postgres::Database place{database.url(), patient, "upgrader"};
    const auto released = postgres::format_steps();
    std::vector<const char*> steps{released.begin(), released.end()};
    steps.insert(steps.end(), {"UPDATE scenes SET name = name || '2'", "DROP TABLE nothing"});
    const auto state = [&] { return database.sql("SELECT version, name FROM diorama.format, diorama.scenes"); };
    CHECK_FALSE(postgres::prepare_schema(place, steps));
    CHECK(state() == fmt::format("{}|lab", released.size()));

    steps.back() = "UPDATE scenes SET name = name || '3'";
    const postgres::Database only_to_read{database.url(), {.create = false}, "reader"};
    CHECK_THAT(postgres::prepare_schema(only_to_read, steps).error().message, Contains("older format"));
    auto rival = std::async(std::launch::async, [&] { return postgres::prepare_schema(place, steps); });
    CHECK(postgres::prepare_schema(place, steps).value() == first->cluster_key());
    CHECK(rival.get());
    CHECK(state() == fmt::format("{}|lab23", steps.size()));
}

TEST_CASE("a password that stands where the port should is not shown") {
    const auto error = postgres::open_store("postgresql://127.0.0.1:hush/postgres").error();
    CHECK(error.code == Errc::invalid_argument);
    CHECK_THAT(error.message, !Contains("hush"));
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

TEST_CASE_METHOD(Cluster, "a commit that is too large for the socket does not wait for ever on a frozen database") {
    const auto store = impatient_owner_of_lab(database.url());
    const pid_t backend =
        std::stoi(database.sql("SELECT pid FROM pg_stat_activity WHERE application_name LIKE '% write'"));
    const Writes large{Part{entry_at(1).key, 0, Blob(std::size_t{12} << 20U, 7)}};
    REQUIRE(::kill(backend, SIGSTOP) == 0);
    const auto outcome = store->commit(large);
    ::kill(backend, SIGCONT);
    CHECK_THAT(outcome.error().message, Contains("has not answered"));
    CHECK(soon([&] { return store->commit(Writes{entry_at(1)}); }));
}

TEST_CASE_METHOD(Cluster,
                 "a batch whose commit was in doubt is durable only once the standby has it and is there once") {
    Metrics metrics;
    const auto standby = database.add_standby();
    const auto journal = Journal::start(join(), {}, metrics).value();
    const auto scene = Rig::scene("lab");
    journal->create(scene, nullptr).value();
    auto open = OpenScene::open(*journal, scene).value();
    open->settle().value();
    const auto durable = open->status().durable_records;

    standby->stop();
    open->submit(R"([{"op": "create"}])");
    const auto cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    CHECK(testing::wait_until([&] { return database.sql(cancel) == "t"; }));
    CHECK_FALSE(open->settle());
    const auto records = "SELECT count(*) FROM diorama.entries";
    CHECK(database.sql(records) == std::to_string(durable + 1));
    CHECK(open->status().durable_records == durable);

    standby->start();
    open->outlast_failures();
    CHECK(testing::wait_until([&] { return standby->sql(records) == std::to_string(durable + 1); }));
    const auto nodes = open->nodes();
    open.reset();
    CHECK(OpenScene::open(*journal, scene).value()->nodes() == nodes);
}

TEST_CASE_METHOD(Cluster, "a deletion that was in doubt brings no scene back and blocks no later commit") {
    const auto member = join();
    const auto other = join();
    Metrics metrics;
    const auto disk = std::make_shared<FaultyStore>(member);
    const auto journal = Journal::start(disk, {}, metrics).value();
    const auto scene = Rig::scene("lab");
    journal->create(scene, nullptr).value();
    disk->plan([made = false](std::span<const Write> writes) mutable {
        if (writes.empty()) return Fault::none;
        return std::exchange(made, true) ? Fault::before : Fault::after;
    });
    CHECK(unavailable(journal->remove(scene.uid)));

    SECTION("another daemon has finished it") {
        member->join({}, long_lease).value();
        const auto epoch = other->read().value()->scene(scene.uid)->epoch;
        other->commit(Writes{AtEpoch{scene.uid, epoch}, DropScene{scene.uid}}).value();
    }
    SECTION("another daemon has taken the name") { other->commit(Writes{SceneRow{yard, "lab"}}).value(); }
    disk->plan({});
    CHECK(journal->create(Rig::scene("next"), nullptr));
    const auto row = other->read().value()->scene(scene.uid);
    CHECK_FALSE((row && row->live));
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
