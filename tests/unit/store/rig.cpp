#include "tests/unit/store/rig.hpp"

#include <spdlog/spdlog.h>

#include <catch2/catch.hpp>
#include <diorama/json.hpp>

#include "protocol/model/node_json.hpp"
#include "server/journal/seal.hpp"
#include "server/store/sqlite.hpp"
#include "server/store/sqlite_store.hpp"
#include "tests/support/wait.hpp"

namespace diorama::server {

std::string nodes_of(const protocol::SceneState& state) { return protocol::nodes_json(state, Revision{}); }

Result<std::unique_ptr<OpenScene>> OpenScene::open(Journal& journal, const StoredScene& scene) {
    auto open = std::make_unique<OpenScene>();
    DIORAMA_LET(opened, journal.open(scene.uid, open->authority, [self = open.get()](JournalStatus status) {
        const std::scoped_lock lock{self->mutex_};
        self->status_ = std::move(status);
        self->changed_.notify_all();
    }));
    open->journal_ = std::move(opened);
    open->authority.start(Authority::Keeping::records);
    open->append();
    return open;
}

Revision OpenScene::submit(std::string_view commands, const BatchOrigin& origin) {
    const auto revision = authority.apply(parse_batch(commands).value(), origin).value().revision;
    hand_over();
    return revision;
}

Revision OpenScene::apply(std::string_view commands, const BatchOrigin& origin) {
    const auto revision = submit(commands, origin);
    settle().value();
    return revision;
}

void OpenScene::hand_over() {
    append();
    if (journal_->wants_checkpoint()) checkpoint();
}

void OpenScene::checkpoint() {
    auto pinned = authority.checkpoint();
    append();
    journal_->checkpoint(std::move(pinned));
}

Status OpenScene::settle() {
    std::unique_lock lock{mutex_};
    const auto durable = [&] { return status_.durable_records == authority.record_count(); };
    if (!changed_.wait_for(lock, testing::patience, [&] { return durable() || status_.failure; })) {
        FAIL("the journal reported nothing");
    }
    authority.on_durable(status_.durable_records);
    return durable() ? Status{} : status_.failure.value_or(Error{});
}

void OpenScene::outlast_failures() {
    REQUIRE(testing::wait_until([&] { return static_cast<bool>(settle()); }));
}

JournalStatus OpenScene::status() const {
    const std::scoped_lock lock{mutex_};
    return status_;
}

void OpenScene::append() {
    using namespace std::chrono;
    auto records = authority.take_records();
    for (auto& record : records) record.time_us = system_clock::now().time_since_epoch() / 1us;
    told_to_wait_ = journal_->append(std::move(records));
}

Rig::Rig(JournalOptions given) : options{given} {
    spdlog::set_level(spdlog::level::off);  // Faults are what these tests are about.
    options.retry_delay_max = std::chrono::milliseconds{2};
    restart();
}

Rig::~Rig() {
    if (store) store->stall(false);
}

void Rig::restart() { restart_with({}).value(); }

Status Rig::restart_with(FaultyStore::Plan plan) {
    journal.reset();
    store.reset();
    store = std::make_shared<FaultyStore>(store::SqliteStore::open(folder.path()).value());
    store->plan(std::move(plan));
    DIORAMA_LET(started, Journal::start(store, options, metrics));
    journal = std::move(started);
    return {};
}

StoredScene Rig::scene(const std::string& name) {
    return {{name, {.clock = ClockKind::manual}},
            store::SceneUid{journal::checksum_of(store::VersionRow{.name = name})}};
}

std::unique_ptr<OpenScene> Rig::create(const std::string& name) const {
    journal->create(scene(name), nullptr).value();
    return open(name);
}

std::unique_ptr<OpenScene> Rig::open(const std::string& name) const {
    auto opened = OpenScene::open(*journal, scene(name)).value();
    opened->settle().value();
    return opened;
}

Error Rig::open_error(const std::string& name) const {
    auto opened = OpenScene::open(*journal, scene(name));
    REQUIRE_FALSE(opened);
    return opened.error();
}

void Rig::checkpoint(OpenScene& open) const {
    const auto before = metrics.checkpoints.value();
    open.checkpoint();
    REQUIRE(testing::wait_until([&] { return metrics.checkpoints.value() > before; }));
}

std::vector<store::Entry> Rig::entries(const std::string& name, store::Series series) const {
    return store->peek()->entries({scene(name).uid, series}, store::Order::oldest_first, 1'000'000).value();
}

void Rig::tamper(const std::string& sql) const {
    const auto connection = sqlite::Connection::open(file(), sqlite::Connection::Mode::write).value();
    connection->script(sql).value();
    REQUIRE(connection->values<int>("SELECT total_changes()").value().at(0) > 0);
}

std::filesystem::path Rig::file() const { return folder.path() / store::file_name; }

}  // namespace diorama::server
