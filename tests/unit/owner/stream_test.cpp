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
    Stage stage;
    std::vector<std::shared_ptr<TestPeer>> peers(100);
    for (auto& peer : peers) peer = stage.subscribe();
    const auto encoded = stage.metrics.deltas_encoded.value();
    stage.apply(nudge).value();
    CHECK(stage.metrics.deltas_encoded.value() == encoded + 1);
    CHECK(std::get<protocol::Frame>(peers.front()->unread.at(0)).bytes().data() ==
          std::get<protocol::Frame>(peers.back()->unread.at(0)).bytes().data());
}

TEST_CASE("a real-time scene writes once a tick and sleeps when nothing changes") {
    Stage stage{{.tick_rate = 10}};
    const auto peer = stage.subscribe();
    const std::size_t writes = peer->writes;
    CHECK_FALSE(stage.owner->next_wake().has_value());
    for (const std::uint64_t sequence : {1, 2, 3}) peer->tell(protocol::Submit{sequence, nudge});
    stage.run(99ms);
    CHECK(peer->writes == writes);
    stage.run(1ms);
    CHECK(peer->writes == writes + 1);
    CHECK(peer->take<protocol::Applied>().size() == 3);
    CHECK(peer->tree().find("ball")->pose().position.x == 3);
    stage.run(10s);
    CHECK(peer->writes == writes + 1);
    CHECK_FALSE(stage.owner->next_wake().has_value());
    CHECK(stage.owner->authority().clock().time == Approx(10.1));
}

TEST_CASE("a late tick catches up by a bounded amount") {
    Stage stage{{.tick_rate = 10}};
    stage.apply({op::Ensure{"/ball"}, op::RunAction{"ball", action::move_by(100, {100, 0, 0})}}).value();
    stage.run(3s);
    CHECK(stage.owner->live().tree().find("ball")->pose().position.x == Approx(0.1 * limits::catch_up_ticks));
    CHECK(stage.metrics.tick_overruns.value() == 1);
    CHECK(stage.metrics.ticks_dropped.value() == 30 - limits::catch_up_ticks);
}

TEST_CASE("time is scaled and paused and stepped") {
    Stage stage{{.tick_rate = 10}};
    const auto peer = stage.subscribe();
    const auto x = [&] { return stage.owner->live().tree().find("ball")->pose().position.x; };
    stage.apply({op::Ensure{"/ball"}, op::RunAction{"ball", action::move_by(100, {100, 0, 0})}, op::SetClock{2}})
        .value();
    stage.run(100ms);
    CHECK(x() == Approx(0.2));
    peer->tell(protocol::Step{.request = 1});
    CHECK(peer->take<protocol::Failure>().at(0).error.code == Errc::conflict);
    stage.apply({op::SetClock{.paused = true}}).value();
    stage.run(5s);
    peer->tell(protocol::Step{.request = 2, .ticks = 2});
    CHECK(x() == Approx(0.6));
}

TEST_CASE("a step is bounded in work and in the events that it keeps") {
    Stage stage;
    const auto peer = stage.join();
    stage.apply({op::AddTimer{.interval = 0.01, .data = {'"' + std::string(60'000, 'x') + '"'}}}).value();
    peer->tell(protocol::Step{.dt = 1, .ticks = 4});
    CHECK_FALSE(stage.owner->authority().events().complete_after(Revision{1}));

    const NodeId node = stage.apply({op::Create{}})->created.at(0);
    stage.apply({op::RunAction{node, action::spawn(std::vector(5000, action::delay(1)))}}).value();
    peer->tell(protocol::Step{.ticks = limits::step_ticks});
    CHECK(peer->take<protocol::Failure>().at(0).error.code == Errc::limit_exceeded);
    CHECK(stage.owner->authority().clock().time == 4);
}

TEST_CASE("a subscriber that stops reading holds a bounded backlog and then gets one merged delta") {
    Stage stage;
    const auto slow = stage.subscribe();
    const auto quick = stage.subscribe();
    for (int round = 0; round < 500; ++round) {
        stage.apply(nudge).value();
        quick->read();
    }
    CHECK(quick->revision == Revision{500});
    CHECK(slow->unread.size() == limits::window_deltas);
    CHECK(stage.owner->gauges().lag_revisions == 500 - limits::window_deltas);
    slow->read();
    stage.run();
    CHECK(slow->unread.size() == 1);
    slow->read();
    CHECK(slow->tree().find("ball")->pose().position.x == 500);
    CHECK(stage.metrics.catch_ups.value() == 1);
    CHECK(stage.metrics.snapshots_sent.value() == 2);
}

TEST_CASE("a view is sent local values of its own nodes and its ancestors' transforms only") {
    Stage stage;
    stage.apply(batch(R"({"op":"ensure","path":"/top/mine/leaf"} {"op":"ensure","path":"/top/other"})")).value();
    const auto peer = stage.subscribe({"mine"});
    stage
        .apply(batch(R"({"op":"set","node":"other","position":[1,1,1]} {"op":"set","node":"top","metadata":{"secret":1}}
                         {"op":"emit","name":"private","node":"other"})"))
        .value();
    CHECK(peer->unread.empty());
    stage.apply(batch(R"({"op":"translate","node":"top","by":[0,5,0]})")).value();
    peer->read();
    CHECK(peer->changes.size() == 1);
    CHECK(peer->tree().find("leaf")->world_position().y == 5);
    CHECK(peer->events.empty());
}

TEST_CASE("a large snapshot comes in chunks from one revision while the scene goes on") {
    Stage stage;
    const auto ids = stage.apply(many_nodes(20'000))->created;
    const auto peer = stage.join();
    peer->tell(protocol::Subscribe{});
    stage.run();
    const Portrait pinned = portray(stage.state(), Detail::shared);
    stage.apply({op::Destroy{ids.back()}, op::Translate{ids[15'000], Vec3{1}}}).value();
    peer->read();
    CHECK(peer->chunks > 3);
    CHECK((portray(peer->replica.state(), Detail::shared) == pinned));
    stage.run();
    peer->read();
    CHECK(peer->changes.size() == 2);
}

TEST_CASE("a gap that cannot be bridged gets a replacing snapshot") {
    Stage stage{{.clock = ClockKind::manual, .in_memory = true}};
    const auto ball = stage.apply(nudge)->created.at(0);
    const auto peer = stage.subscribe();
    peer->disconnect();
    stage.apply({op::Ensure{"/other"}, op::Emit{.name = "kept"}}).value();
    Batch shuttle(limits::remembered_moves / 8, op::Reparent{ball, root_id});
    for (std::size_t index = 0; index < shuttle.size(); index += 2) shuttle[index] = op::Reparent{ball, NodeId{2}};
    for (int round = 0; round < 9; ++round) stage.apply(shuttle).value();
    CHECK(stage.owner->authority().editor().index().departures.size() <= limits::remembered_moves);

    peer->connect(*stage.owner);
    peer->resume();
    stage.run();
    peer->read();
    CHECK(stage.metrics.snapshots_sent.value() == 2);
    CHECK(peer->tree().size() == 2);
    CHECK(peer->events.size() == 1);
    CHECK_FALSE(peer->events_missed);
}

TEST_CASE("a subscriber is told when events are lost to it") {
    Stage stage;
    const auto peer = stage.subscribe();
    peer->disconnect();
    const op::Emit bulky{.name = "bulky", .data = {'"' + std::string(60'000, 'x') + '"'}};
    for (std::size_t bytes = 0; bytes <= limits::remembered_event_bytes; bytes += 60'000) stage.apply({bulky}).value();
    peer->connect(*stage.owner);
    peer->resume();
    stage.run();
    peer->read();
    CHECK(peer->events_missed);
    CHECK(peer->events.back().revision == stage.owner->authority().revision());
    CHECK(std::ranges::is_sorted(peer->events, {}, &Event::revision));
}

TEST_CASE("acknowledging what was never sent ends only that connection") {
    Stage stage;
    const auto liar = stage.subscribe();
    const auto honest = stage.subscribe();
    liar->tell(protocol::Received{99});
    stage.apply(nudge).value();
    CHECK(liar->closed);
    CHECK(liar->take<protocol::Failure>().at(0).error.code == Errc::malformed);
    honest->read();
    CHECK(honest->tree().size() == 1);
}

}  // namespace diorama::server
