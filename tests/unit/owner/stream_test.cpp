#include <catch2/catch.hpp>
#include <diorama/limits.hpp>

#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

using namespace std::chrono_literals;
using protocol::Detail;

const Batch nudge{op::Ensure{"/ball"}, op::Translate{"ball", Vec3{1, 0, 0}}};

Batch many_nodes(std::size_t count) { return {op::CreateMany{.positions = std::vector(count, Vec3{1})}}; }

}  // namespace

TEST_CASE("100 equal subscribers share one frame") {
    Theatre theatre;
    std::vector<std::shared_ptr<TestPeer>> peers(100);
    for (auto& peer : peers) peer = theatre.subscribe();
    const auto encoded = theatre.metrics.deltas_encoded.value();
    theatre.apply(nudge).value();
    CHECK(theatre.metrics.deltas_encoded.value() == encoded + 1);
    CHECK(std::get<protocol::Frame>(peers.front()->unread.at(0)).bytes().data() ==
          std::get<protocol::Frame>(peers.back()->unread.at(0)).bytes().data());
}

TEST_CASE("a real-time scene writes once a tick and sleeps when nothing changes") {
    Theatre theatre{{.tick_rate = 10}};
    const auto peer = theatre.subscribe();
    const std::size_t writes = peer->writes;
    CHECK_FALSE(theatre.owner->next_wake().has_value());
    for (const std::uint64_t sequence : {1, 2, 3}) peer->tell(protocol::Submit{sequence, nudge});
    theatre.run(99ms);
    CHECK(peer->writes == writes);
    theatre.run(1ms);
    CHECK(peer->writes == writes + 1);
    CHECK(peer->take<protocol::Applied>().size() == 3);
    CHECK(peer->tree().find("ball")->pose().position.x == 3);
    theatre.run(10s);
    CHECK(peer->writes == writes + 1);
    CHECK_FALSE(theatre.owner->next_wake().has_value());
    CHECK(theatre.owner->authority().clock().time == Approx(10.1));
}

TEST_CASE("a late tick catches up by a bounded amount") {
    Theatre theatre{{.tick_rate = 10}};
    theatre.apply({op::Ensure{"/ball"}, op::RunAction{"ball", action::move_by(100, {100, 0, 0})}}).value();
    theatre.run(3s);
    CHECK(theatre.owner->live().tree().find("ball")->pose().position.x == Approx(0.1 * limits::catch_up_ticks));
    CHECK(theatre.metrics.tick_overruns.value() == 1);
    CHECK(theatre.metrics.ticks_dropped.value() == 30 - limits::catch_up_ticks);
}

TEST_CASE("time is scaled and paused and stepped") {
    Theatre theatre{{.tick_rate = 10}};
    const auto peer = theatre.subscribe();
    const auto x = [&] { return theatre.owner->live().tree().find("ball")->pose().position.x; };
    theatre.apply({op::Ensure{"/ball"}, op::RunAction{"ball", action::move_by(100, {100, 0, 0})}, op::SetClock{2}})
        .value();
    theatre.run(100ms);
    CHECK(x() == Approx(0.2));
    peer->tell(protocol::Step{.request = 1});
    CHECK(peer->take<protocol::Failure>().at(0).error.code == Errc::conflict);
    theatre.apply({op::SetClock{.paused = true}}).value();
    theatre.run(5s);
    peer->tell(protocol::Step{.request = 2, .ticks = 2});
    CHECK(x() == Approx(0.6));
}

TEST_CASE("a step is bounded in work and in the events that it keeps") {
    Theatre theatre;
    const auto peer = theatre.join();
    theatre.apply({op::AddTimer{.interval = 0.01, .data = {'"' + std::string(60'000, 'x') + '"'}}}).value();
    peer->tell(protocol::Step{.dt = 1, .ticks = 4});
    CHECK_FALSE(theatre.owner->authority().events().complete_after(Revision{1}));

    const NodeId node = theatre.apply({op::Create{}})->created.at(0);
    theatre.apply({op::RunAction{node, action::spawn(std::vector(5000, action::delay(1)))}}).value();
    peer->tell(protocol::Step{.ticks = limits::step_ticks});
    CHECK(peer->take<protocol::Failure>().at(0).error.code == Errc::limit_exceeded);
    CHECK(theatre.owner->authority().clock().time == 4);
}

TEST_CASE("a subscriber that stops reading holds a bounded backlog and then gets one merged delta") {
    Theatre theatre;
    const auto slow = theatre.subscribe();
    const auto quick = theatre.subscribe();
    for (int round = 0; round < 500; ++round) {
        theatre.apply(nudge).value();
        quick->read();
    }
    CHECK(quick->revision == Revision{500});
    CHECK(slow->unread.size() == limits::window_deltas);
    CHECK(theatre.owner->gauges().lag_revisions == 500 - limits::window_deltas);
    slow->read();
    theatre.run();
    CHECK(slow->unread.size() == 1);
    slow->read();
    CHECK(slow->tree().find("ball")->pose().position.x == 500);
    CHECK(theatre.metrics.catch_ups.value() == 1);
    CHECK(theatre.metrics.snapshots_sent.value() == 2);
}

TEST_CASE("a view is sent local values of its own nodes and its ancestors' transforms only") {
    Theatre theatre;
    theatre.apply(batch(R"({"op":"ensure","path":"/top/mine/leaf"} {"op":"ensure","path":"/top/other"})")).value();
    const auto peer = theatre.subscribe({"mine"});
    theatre
        .apply(batch(R"({"op":"set","node":"other","position":[1,1,1]} {"op":"set","node":"top","metadata":{"secret":1}}
                         {"op":"emit","name":"private","node":"other"})"))
        .value();
    CHECK(peer->unread.empty());
    theatre.apply(batch(R"({"op":"translate","node":"top","by":[0,5,0]})")).value();
    peer->read();
    CHECK(peer->changes.size() == 1);
    CHECK(peer->tree().find("leaf")->world_position().y == 5);
    CHECK(peer->events.empty());
}

TEST_CASE("a large snapshot comes in chunks from one revision while the scene goes on") {
    Theatre theatre;
    const auto ids = theatre.apply(many_nodes(20'000))->created;
    const auto peer = theatre.join();
    peer->tell(protocol::Subscribe{});
    theatre.run();
    const Portrait pinned = portray(theatre.state(), Detail::shared);
    theatre.apply({op::Destroy{ids.back()}, op::Translate{ids[15'000], Vec3{1}}}).value();
    peer->read();
    CHECK(peer->chunks > 3);
    CHECK((portray(peer->replica.state(), Detail::shared) == pinned));
    theatre.run();
    peer->read();
    CHECK(peer->changes.size() == 2);
}

TEST_CASE("a gap that cannot be bridged gets a replacing snapshot") {
    Theatre theatre{{.clock = ClockKind::manual, .in_memory = true}};
    const auto ball = theatre.apply(nudge)->created.at(0);
    const auto peer = theatre.subscribe();
    peer->disconnect();
    theatre.apply({op::Ensure{"/other"}, op::Emit{.name = "kept"}}).value();
    Batch shuttle(limits::remembered_moves / 8, op::Reparent{ball, root_id});
    for (std::size_t index = 0; index < shuttle.size(); index += 2) shuttle[index] = op::Reparent{ball, NodeId{2}};
    for (int round = 0; round < 9; ++round) theatre.apply(shuttle).value();
    CHECK(theatre.owner->authority().editor().index().departures.size() <= limits::remembered_moves);

    peer->connect(*theatre.owner);
    peer->resume();
    theatre.run();
    peer->read();
    CHECK(theatre.metrics.snapshots_sent.value() == 2);
    CHECK(peer->tree().size() == 2);
    CHECK(peer->events.size() == 1);
    CHECK_FALSE(peer->events_missed);
}

TEST_CASE("a subscriber is told when events are lost to it") {
    Theatre theatre;
    const auto peer = theatre.subscribe();
    peer->disconnect();
    const op::Emit bulky{.name = "bulky", .data = {'"' + std::string(60'000, 'x') + '"'}};
    for (std::size_t bytes = 0; bytes <= limits::remembered_event_bytes; bytes += 60'000)
        theatre.apply({bulky}).value();
    peer->connect(*theatre.owner);
    peer->resume();
    theatre.run();
    peer->read();
    CHECK(peer->events_missed);
    CHECK(peer->events.back().revision == theatre.owner->authority().revision());
    CHECK(std::ranges::is_sorted(peer->events, {}, &Event::revision));
}

TEST_CASE("acknowledging what was never sent ends only that connection") {
    Theatre theatre;
    const auto liar = theatre.subscribe();
    const auto honest = theatre.subscribe();
    liar->tell(protocol::Received{99});
    theatre.apply(nudge).value();
    CHECK(liar->closed);
    CHECK(liar->take<protocol::Failure>().at(0).error.code == Errc::malformed);
    honest->read();
    CHECK(honest->tree().size() == 1);
}

}  // namespace diorama::server
