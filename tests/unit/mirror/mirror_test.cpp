#include <catch2/catch.hpp>
#include <cmath>
#include <cstdlib>

#include "server/mirror/mirror_limits.hpp"
#include "tests/unit/mirror/outpost.hpp"

namespace diorama::server {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> event_names(const TestPeer& peer) {
    std::vector<std::string> names(peer.events.size());
    std::ranges::transform(peer.events, names.begin(), &Event::name);
    return names;
}

/// Several batches that reach the feed as one delta.
void apply_together(Theatre& theatre, std::initializer_list<std::string_view> batches) {
    for (const auto json : batches) theatre.owner->authority().apply(batch(json)).value();
    theatre.run();
}

void lose_owner(Outpost& outpost, Theatre* successor) {
    outpost.theatre = successor;
    for (const auto& cable : outpost.cables) {
        cable->theatre = nullptr;
        cable->cut();
    }
    outpost.settle();
}

}  // namespace

TEST_CASE("replicas of a mirror equal their views of the owner through merged deltas and lost feeds") {
    const unsigned seed = GENERATE(range(0U, std::getenv("DIORAMA_LONG_TESTS") ? 300U : 6U));
    INFO("seed " << seed);
    RandomBatches random{seed};
    Theatre theatre;
    Authority& scene = theatre.owner->authority();
    for (int round = 0; round < 20; ++round) static_cast<void>(theatre.apply(random.next(theatre.state())));
    Outpost outpost{theatre};
    const auto direct = theatre.subscribe();
    std::vector<std::shared_ptr<TestPeer>> peers;
    peers.reserve(4);
    for (unsigned index = 0; index < 4; ++index) {
        peers.push_back(
            outpost.subscribe({}, {.role = Role::viewer}, {.encoding = static_cast<Encoding>((seed + index) % 3)}));
    }
    std::map<Revision, protocol::SceneState> history{{scene.revision(), theatre.state()}};
    const auto check = [&](TestPeer& peer) {
        peer.read([&] {
            REQUIRE(portray(peer.replica.state(), protocol::Detail::shared) ==
                    portray_view(as_sent(history.at(peer.revision), peer.wishes.encoding), peer.roots));
        });
    };

    std::vector<Checkpoint> checkpoints;
    for (int round = 0; round < 250; ++round) {
        if (random.below(6) == 0) {
            scene.tick(0.15);
        } else if (random.below(30) == 0) {
            checkpoints.push_back(scene.checkpoint());
            scene.restore(checkpoints[random.below(checkpoints.size())], {}).value();
        } else {
            static_cast<void>(scene.apply(random.next(theatre.state())));
        }
        history.try_emplace(scene.revision(), theatre.state());
        if (random.below(2) == 0) continue;
        theatre.run();
        direct->read();

        TestPeer& chosen = *peers[1 + random.below(peers.size() - 1)];
        if (const auto choice = random.below(20); choice == 0) {
            outpost.feed().cut();
        } else if (choice < 3) {
            chosen.disconnect();
            chosen.connect(*outpost.mirror);
            chosen.resume();
        } else if (choice < 7) {
            chosen.watch({random.any_node(theatre.state()), random.any_node(theatre.state())});
        }
        outpost.run(1s);
        outpost.settle();
        check(*peers.front());
        check(chosen);
    }
    theatre.run();
    direct->read();
    for (const auto& peer : peers) {
        check(*peer);
        peer->tell(protocol::Sync{1});
        outpost.settle();
        check(*peer);
        CHECK(peer->revision == scene.revision());
        CHECK_FALSE(peer->events_missed);
    }
    CHECK(peers.front()->events == direct->events);
    CHECK(outpost.metrics.snapshots_sent.value() == peers.size());
    CHECK(theatre.metrics.snapshots_sent.value() == 2);
}

TEST_CASE("a mirror takes a chunked snapshot and keeps the sign of zero") {
    Theatre theatre;
    theatre.apply(Batch(5000, op::Create{})).value();
    theatre.apply(batch(R"([{"op": "create", "name": "a"}])")).value();
    Outpost outpost{theatre};
    Authority& owner = theatre.owner->authority();
    owner.apply({op::Set{"a", {.position = Vec3{1}}}}).value();
    theatre.apply({op::Set{"a", {.position = Vec3{-0.0F}}}}).value();
    outpost.settle();

    protocol::Scene& copy = outpost.mirror->authority().scene();
    CHECK(copy.state().node_count == 5001);
    CHECK(std::signbit(copy.state().poses[copy.resolve("a").value()].position.x));
}

TEST_CASE("viewers of a mirror share one line and one question to the owner") {
    Theatre theatre;
    Outpost outpost{theatre};
    std::vector<std::shared_ptr<TestPeer>> viewers(50);
    for (auto& viewer : viewers) viewer = outpost.subscribe();
    CHECK(viewers.front()->welcome->identity == protocol::Identity{theatre.owner->uid(), ClientId{}});
    const std::size_t messages = outpost.feed().messages_up;

    // The delta is still on its way when they ask.
    const Revision revision = theatre.apply({op::Create{}})->revision;
    for (const auto& viewer : viewers) viewer->tell(protocol::Sync{1});
    outpost.run();
    CHECK(viewers.front()->take<protocol::Done>().empty());
    outpost.settle();

    for (const auto& viewer : viewers) {
        CHECK(viewer->take<protocol::Done>().at(0).revision == revision);
        CHECK(viewer->revision == revision);
    }
    // The first asks, and the rest share the next question.
    CHECK(outpost.feed().messages_up == messages + 2);
    viewers.front()->tell(protocol::Submit{1, {op::Create{}}});
    CHECK(viewers.front()->take<protocol::Refused>().at(0).error.code == Errc::forbidden);
    CHECK(outpost.cables.size() == 1);
}

TEST_CASE("a delta at a mirror waits for the answers to earlier batches and for no later one") {
    Theatre theatre;
    Outpost outpost{theatre};
    const auto writer = outpost.subscribe({}, {});
    Cable& line = outpost.last_line();
    const Revision before = writer->revision;

    writer->tell(protocol::Submit{1, {op::Create{}}});
    line.carry_up();
    outpost.feed().carry_down();
    outpost.run();
    writer->tell(protocol::Submit{2, {op::Create{}}});
    writer->read();
    CHECK(outpost.mirror->authority().revision() > before);
    CHECK(writer->revision == before);

    line.carry_down();
    std::size_t answers_before_delta = 0;
    writer->read([&] {
        answers_before_delta = std::ranges::count_if(
            writer->replies, [](const auto& reply) { return std::holds_alternative<protocol::Applied>(reply); });
    });
    CHECK(answers_before_delta == 1);
    CHECK(writer->revision == writer->take<protocol::Applied>().at(0).receipt.revision);
}

TEST_CASE("a writer at a mirror gets the delta of its batch though its view is still and its rate is slow") {
    Theatre theatre;
    theatre.apply(batch(R"([{"op": "create", "name": "quiet"}])")).value();
    Outpost outpost{theatre};
    const auto writer = outpost.subscribe({"quiet"}, {}, {.rate = 0.01});
    const bool answer_first = GENERATE(true, false);

    writer->tell(protocol::Submit{1, {op::Create{}}});
    outpost.last_line().carry_up();
    (answer_first ? outpost.last_line() : outpost.feed()).carry_down();
    outpost.settle();
    CHECK(writer->take<protocol::Applied>().at(0).receipt.revision == theatre.owner->authority().revision());
    CHECK(writer->revision == theatre.owner->authority().revision());
}

TEST_CASE("a mirror takes one connection's reads and writes in order") {
    Theatre theatre;
    Outpost outpost{theatre};
    const auto writer = std::make_shared<TestPeer>();
    writer->connect(*outpost.mirror);
    writer->tell(protocol::Submit{1, batch(R"([{"op": "create", "name": "new"}])")});
    writer->watch({"new"});
    writer->tell(protocol::Sync{7});
    writer->tell(protocol::Submit{2, {op::Destroy{"new"}}});
    outpost.settle();
    writer->read();

    CHECK(std::holds_alternative<protocol::Welcome>(writer->replies.at(0)));
    CHECK(writer->welcome->epoch == protocol::Epoch{1000});
    CHECK(writer->welcome->identity.client != ClientId{});
    const auto applied = writer->take<protocol::Applied>();
    REQUIRE(applied.size() == 2);
    CHECK(writer->roots == applied.front().receipt.created);
    CHECK(writer->take<protocol::Done>().at(0).revision == applied.front().receipt.revision);
}

TEST_CASE("every subscriber of a mirror hears of a step that moves only the clock") {
    Theatre theatre{{.clock = ClockKind::manual, .in_memory = true}};
    Outpost outpost{theatre};
    const auto viewer = outpost.subscribe();
    const auto stepper = outpost.subscribe({}, {});
    const std::size_t chunks = viewer->chunks;
    stepper->tell(protocol::Step{5, 2.0});
    outpost.settle();

    CHECK(stepper->take<protocol::Done>().size() == 1);
    CHECK(outpost.mirror->authority().clock().time == 2);
    viewer->read();
    CHECK(viewer->chunks == chunks + 1);
}

TEST_CASE("a viewer at a mirror finds itself in the roster under the id that it was given") {
    Theatre theatre;
    Outpost outpost{theatre};
    const auto viewer = outpost.join();
    viewer->tell(protocol::SetPresence{Presence{}});
    viewer->tell(protocol::NextRoster{});
    outpost.settle();
    CHECK(viewer->take<protocol::Roster>().at(0).participants.at(0).connection == viewer->welcome->connection);
    CHECK(viewer->take<protocol::Welcome>().size() == 1);

    viewer->disconnect();
    outpost.settle();
    CHECK(theatre.owner->roster({}).participants.empty());
}

TEST_CASE("a confined viewer at a mirror gets no event that may have happened outside") {
    Theatre theatre;
    const auto made = theatre.apply(batch(R"([{"op": "create", "name": "room"}, {"op": "create", "name": "hall"},
        {"op": "create", "name": "guest", "parent": "room"}, {"op": "create", "name": "desk", "parent": "room"}])"));
    Outpost outpost{theatre};
    const auto confined = outpost.subscribe({}, {.role = Role::viewer, .subtree = made->created.front()});
    const auto free = outpost.subscribe({"room"});

    apply_together(theatre, {R"([{"op": "reparent", "node": "guest", "parent": "hall"}])",
                             R"([{"op": "emit", "node": "guest", "name": "secret"}])",
                             R"([{"op": "emit", "node": "desk", "name": "knock"}])",
                             R"([{"op": "reparent", "node": "guest", "parent": "room"}])"});
    outpost.settle();
    confined->read();
    free->read();
    CHECK(event_names(*confined) == std::vector<std::string>{"knock"});
    CHECK(confined->events_missed);
    CHECK(event_names(*free) == std::vector<std::string>{"secret", "knock"});
}

TEST_CASE("a viewer at a mirror stays through a crash of the owner and is sent only what was lost") {
    Theatre first;
    first.apply(Batch(100, op::Create{})).value();
    first.sync_journal();
    Theatre second{{.clock = ClockKind::manual}, first.journal};
    first.apply(batch(R"([{"op": "create", "name": "lost"}])")).value();
    Outpost outpost{first};
    const auto viewer = outpost.subscribe();
    const auto writer = outpost.subscribe({}, {});
    viewer->delta_bytes = 0;

    lose_owner(outpost, &second);
    viewer->read();
    CHECK(writer->closed);
    CHECK_FALSE(viewer->closed);
    CHECK(viewer->revision == second.owner->authority().revision());
    CHECK(portray(viewer->replica.state(), protocol::Detail::shared) ==
          portray(second.state(), protocol::Detail::shared));
    CHECK(viewer->events_missed);
    CHECK(viewer->delta_bytes < 500);
}

TEST_CASE("a mirror closes with the cause when it cannot follow") {
    Theatre theatre;
    Theatre backup{{.clock = ClockKind::manual, .in_memory = true}};
    theatre.apply({op::Create{}}).value();
    theatre.apply({op::Create{}}).value();
    Outpost outpost{theatre};
    const auto viewer = outpost.subscribe();
    Error expected;

    SECTION("the scene is deleted") {
        theatre.owner->close(expected = {Errc::not_found, "deleted"});
        outpost.settle();
    }
    SECTION("the scene goes back") {
        expected = {Errc::unavailable, "an earlier revision"};
        lose_owner(outpost, &backup);
    }
    SECTION("no owner is found") {
        expected = {Errc::unavailable, "nobody owns it"};
        lose_owner(outpost, nullptr);
        outpost.run(limits::relay_patience - 1ms);
        CHECK_FALSE(viewer->closed);
        outpost.run(1ms);
    }
    CHECK(viewer->closed);
    const Error error = viewer->take<protocol::Failure>().at(0).error;
    CHECK(error.code == expected.code);
    CHECK_THAT(error.message, Catch::Contains(expected.message));
    std::optional<Status> late;
    outpost.mirror->when_at({}, [&](const Status& reached) { late = reached; });
    CHECK_FALSE(late.value());
}

TEST_CASE("a mirror answers at once for a revision that it has and asks the owner about any other") {
    Theatre theatre;
    const Revision had = theatre.apply({op::Create{}})->revision;
    Outpost outpost{theatre};
    const Revision next = theatre.apply({op::Create{}})->revision;
    std::map<Revision, Status> answers;
    const Revision future{raw(next) + 1};
    for (const Revision wanted : {Revision{}, had, next, future}) {
        outpost.mirror->when_at(wanted, [&, wanted](const Status& reached) { answers[wanted] = reached; });
    }
    CHECK(answers.size() == 1);
    CHECK(answers.at(had));
    outpost.settle();
    CHECK(answers.at(Revision{}));
    CHECK(answers.at(next));
    CHECK(answers.at(future).error().field == "at_least");

    std::optional<Result<Receipt>> written;
    outpost.mirror->apply({op::Create{}}, {}, [&](Result<Receipt> receipt) { written = std::move(receipt); });
    CHECK(written.value().error().code == Errc::unsupported);
}

}  // namespace diorama::server
