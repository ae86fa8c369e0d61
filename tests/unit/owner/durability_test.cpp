#include <catch2/catch.hpp>
#include <diorama/limits.hpp>

#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

using namespace std::chrono_literals;
using protocol::Applied;
using protocol::Durable;
using protocol::Refused;
using protocol::Submit;

const SceneSettings manual{.clock = ClockKind::manual};
const Batch create_one{op::Create{}};

}  // namespace

TEST_CASE("a batch is applied at once and durable only once its record is synced") {
    Theatre theatre;
    const auto peer = theatre.join();
    peer->tell(Submit{1, create_one});
    theatre.run();
    CHECK(peer->take<Applied>().at(0).receipt.revision == Revision{1});
    CHECK(peer->take<Durable>().empty());
    const Record& record = theatre.journal.back();
    CHECK(std::tuple{record.author, record.sequence, record.summary} == std::tuple{"tester", 1U, "create"});
    theatre.sync_journal();
    CHECK(peer->take<Durable>().at(0).sequence == 1);
}

TEST_CASE("after a crash each retry applies exactly once and no revision or id comes twice") {
    Theatre theatre;
    const auto peer = theatre.subscribe();
    peer->tell(Submit{1, {op::Destroy{"late"}}});
    peer->tell(Submit{2, {op::Create{.properties = {.name = "late"}}}});
    theatre.sync_journal();
    const auto synced = theatre.journal;
    peer->tell(Submit{3, create_one});
    theatre.run();
    const auto first = peer->take<Applied>();
    const auto identity = peer->welcome->identity;

    Theatre next{manual, synced};
    peer->connect(*next.owner);
    peer->resume();
    peer->tell(Submit{1, {op::Destroy{"late"}}});
    peer->tell(Submit{2, create_one});
    peer->tell(Submit{3, create_one});
    next.sync_journal();
    const auto second = peer->take<Applied>();
    CHECK(peer->welcome->identity == identity);
    CHECK(peer->take<Refused>().at(0).error.code == Errc::not_found);
    CHECK(second.at(0).receipt == first.at(0).receipt);
    CHECK(second.at(1).receipt.revision > first.at(1).receipt.revision);
    CHECK(second.at(1).receipt.created > first.at(1).receipt.created);
    CHECK(peer->tree().size() == 2);
    CHECK(peer->events_missed);
    CHECK(next.join()->welcome->identity.client > identity.client);
}

TEST_CASE("after a clean close counting goes on with no gap") {
    Theatre theatre;
    theatre.apply(create_one).value();
    theatre.owner->close({Errc::unavailable, "closing"});
    theatre.run();
    Theatre next{manual, theatre.journal};
    CHECK(next.apply(create_one).value() == Receipt{Revision{2}, {NodeId{2}}});
}

TEST_CASE("a retry older than the table is refused") {
    Theatre theatre;
    const auto peer = theatre.join();
    peer->tell(Submit{1, create_one});
    peer->tell(Submit{.sequence = 2, .commands = create_one, .settled = 1});
    peer->tell(Submit{1, create_one});
    CHECK(peer->take<Refused>().at(0).error.code == Errc::expired);
    CHECK(theatre.state().node_count == 2);
}

TEST_CASE("the retry table forgets the clients that have been away longest") {
    ClientTable table;
    table.connect(ClientId{1});
    for (std::uint64_t client = 1; client <= limits::remembered_clients + 1; ++client) {
        table.answer(ClientId{client}, {1, Receipt{}}, 0, {});
    }
    CHECK(table.remembers(ClientId{1}));
    CHECK_FALSE(table.remembers(ClientId{2}));
    CHECK(table.whole().rows.size() == limits::remembered_clients);
}

TEST_CASE("a client mints ids from its own ranges and each only once") {
    Theatre theatre;
    const auto peer = theatre.join();
    const NodeId first{peer->welcome->ids.first};
    const NodeId second{raw(first) + 1};
    peer->tell(Submit{1, {op::Create{.id = second}, op::Destroy{"nobody"}}});
    peer->tell(Submit{2, {op::Create{.id = second}, op::Create{.parent = second, .id = first}, op::Destroy{second}}});
    peer->tell(Submit{3, {op::Create{.id = first}}});
    peer->tell(Submit{4, {op::Create{.id = NodeId{theatre.join()->welcome->ids.first}}}});
    CHECK(peer->take<Applied>().at(0).receipt.created == std::vector{second, first});
    CHECK(peer->take<Refused>().size() == 3);

    peer->tell(protocol::ReserveIds{1, 10});
    CHECK(peer->take<protocol::IdsReserved>().empty());
    theatre.sync_journal();
    peer->tell(Submit{5, {op::Create{.id = NodeId{peer->take<protocol::IdsReserved>().at(0).ids.end - 1}}}});
    CHECK(peer->take<Applied>().size() == 1);
}

TEST_CASE("a lagging journal holds writers in order and lets viewers go on") {
    Theatre theatre{{.tick_rate = 10}};
    const auto peer = theatre.subscribe();
    theatre.apply({op::Ensure{"/ball"}, op::RunAction{"ball", action::move_by(100, {100, 0, 0})}}).value();
    theatre.owner->on_journal_lagging();
    const auto records = theatre.journal.size();
    peer->tell(Submit{1, create_one});
    peer->tell(protocol::Sync{2});
    for (int tick = 0; tick < 200; ++tick) {
        theatre.run(100ms);
        peer->read();
    }
    CHECK(peer->tree().find("ball")->pose().position.x == Approx(20));
    CHECK(peer->take<Applied>().empty());
    CHECK(theatre.journal.size() == records);
    theatre.sync_journal();
    CHECK(peer->take<Applied>().at(0).receipt.revision == peer->take<protocol::Done>().at(0).revision);
}

TEST_CASE("a failing store refuses writes with its cause and acknowledges nothing until it recovers") {
    Theatre theatre;
    const auto peer = theatre.join();
    const auto durable = theatre.owner->authority().record_count();
    peer->tell(Submit{1, create_one});
    theatre.owner->on_journal({durable, false, Error{Errc::unavailable, "the disk is full"}});
    peer->tell(Submit{2, create_one});
    CHECK_THAT(peer->take<Refused>().at(0).error.message, Catch::Contains("the disk is full"));
    CHECK(peer->take<Durable>().empty());
    CHECK(theatre.subscribe()->tree().size() == 1);
    theatre.sync_journal();
    CHECK(peer->take<Durable>().at(0).sequence == 1);
}

TEST_CASE("motion is recorded about once a second and before each batch") {
    Theatre theatre{{.tick_rate = 50}};
    theatre.apply({op::Ensure{"/ball"}, op::RunAction{"ball", action::move_by(100, {100, 0, 0})}}).value();
    for (int tick = 0; tick < 1050; ++tick) theatre.run(10ms);
    CHECK(std::ranges::count(theatre.journal, RecordKind::motion, &Record::kind) == 10);
    const Revision moved = theatre.owner->authority().revision();
    theatre.apply(create_one).value();
    CHECK(theatre.journal.rbegin()[1].revision == moved);
}

TEST_CASE("transient batches reach replicas and checkpoints and cause no record") {
    Theatre theatre;
    theatre.apply({op::Ensure{"/gauge"}}).value();
    const auto peer = theatre.subscribe();
    const auto records = theatre.journal.size();
    peer->tell(Submit{.sequence = 1, .commands = {op::Translate{"gauge", Vec3{1}}}, .transient = true});
    peer->tell(Submit{.sequence = 2, .commands = create_one, .transient = true});
    theatre.run(5s);
    theatre.run(5s);
    CHECK(peer->take<Refused>().at(0).error.code == Errc::invalid_argument);
    CHECK(peer->tree().find("gauge")->pose().position == Vec3{1});
    CHECK(theatre.journal.size() == records);
    CHECK(theatre.owner->authority().checkpoint().state.poses[1].position == Vec3{1});
}

TEST_CASE("listeners in the server hear committed changes and may answer them") {
    Theatre theatre;
    LiveScene& scene = theatre.owner->live();
    std::string heard;
    scene.on_change([&](LiveScene& live, const NodeChange& change) {
        heard += fmt::format("{} {};", to_string(change.kind), raw(change.node));
        if (change.kind == NodeChange::Kind::created) live.apply({op::Translate{change.node, Vec3{1}}}).value();
    });
    int throws = 0;
    scene.on_change([&](LiveScene&, const NodeChange&) { throw std::runtime_error{std::to_string(++throws)}; });
    theatre.apply(create_one).value();
    CHECK_FALSE(theatre.apply({op::Destroy{NodeId{1}}, op::Create{}, op::Destroy{"nobody"}}));
    theatre.apply({op::Destroy{NodeId{1}}}).value();
    CHECK(heard == "created 1;changed 1;destroyed 1;");
    CHECK(throws == 1);
}

TEST_CASE("a listener that answers its own changes for ever is stopped") {
    Theatre theatre;
    theatre.owner->live().on_change(
        [](LiveScene& live, const NodeChange& change) { live.apply({op::Translate{change.node, Vec3{1}}}).value(); });
    theatre.apply(create_one).value();
    CHECK(theatre.state().poses[1].position.x == limits::listener_rounds);
}

}  // namespace diorama::server
