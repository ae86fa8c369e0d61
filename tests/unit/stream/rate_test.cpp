#include <catch2/catch.hpp>

#include "protocol/codec/wire.hpp"
#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {
namespace {

using namespace std::chrono_literals;

const Batch push_ball{op::Ensure{"/ball"}, op::Translate{"ball", Vec3{1, 0, 0}}};
const Batch roll_ball{op::Ensure{"/ball"}, op::RunAction{"ball", action::move_by(100, {100, 0, 0})}};

float ball_x(TestPeer& peer) {
    peer.read();
    return peer.tree().find("ball")->pose().position.x;
}

}  // namespace

TEST_CASE("a lower rate gets every nth tick however late each tick runs") {
    Theatre theatre{{.tick_rate = 50}};
    theatre.apply(roll_ball).value();
    const auto [rate, every] = GENERATE(std::pair{10.0, 5}, std::pair{25.0, 2}, std::pair{50.0, 1}, std::pair{1e12, 1});
    const auto peer = theatre.subscribe({}, {.encoding = Encoding::packed, .rate = rate});
    for (int tick = 1; tick <= 100; ++tick) {
        theatre.now = Instant{} + tick * 20ms;
        theatre.run(tick % 3 * 4ms);
        REQUIRE(peer->unread.size() == ((tick - 1) % every == 0 ? 1 : 0));
        peer->read();
    }
}

TEST_CASE("every subscriber is told the time after a step that changes nothing") {
    Theatre theatre;
    const auto stepper = theatre.subscribe();
    const auto viewer = theatre.subscribe();
    stepper->tell(protocol::Step{.request = 1, .dt = 1.5});
    theatre.run();
    REQUIRE(viewer->unread.size() == 1);
    const auto message = protocol::decode(std::get<protocol::Frame>(viewer->unread.front()).bytes()).value();
    CHECK(std::get<protocol::Delta>(message).clock.value().time == 1.5);
}

TEST_CASE("subscribers of one rate share their frames whenever they joined") {
    Theatre theatre{{.tick_rate = 50}};
    theatre.apply(roll_ball).value();
    std::vector<std::shared_ptr<TestPeer>> peers(7);
    for (auto& peer : peers) {
        peer = theatre.subscribe({}, {.encoding = Encoding::quantised, .rate = 5});
        theatre.run(20ms);
    }
    for (int tick = 0; tick < 10; ++tick) theatre.run(20ms);
    const auto encoded = theatre.metrics.deltas_encoded.value();
    for (int tick = 0; tick < 50; ++tick) theatre.run(20ms);
    CHECK(theatre.metrics.deltas_encoded.value() == encoded + 5);
}

TEST_CASE("a scene wakes to send a lower rate its last change and then sleeps") {
    Theatre theatre{{.clock = GENERATE(ClockKind::realtime, ClockKind::manual), .tick_rate = 50, .in_memory = true}};
    theatre.apply(push_ball).value();
    theatre.run(20ms);
    const auto peer = theatre.subscribe({}, {.rate = 1});
    theatre.apply(push_ball).value();
    theatre.apply(push_ball).value();
    theatre.run(20ms);
    CHECK(peer->unread.empty());

    for (int wakes = 0; const auto wake = theatre.owner->next_wake(); ++wakes) {
        REQUIRE(wakes < 3);
        theatre.now = *wake;
        theatre.run();
    }
    CHECK(theatre.now >= Instant{} + 1s);
    CHECK(theatre.now <= Instant{} + 1020ms);
    CHECK(peer->unread.size() == 1);
    CHECK(ball_x(*peer) == 3);
}

TEST_CASE("a subscriber's own requests do not wait for its rate") {
    Theatre theatre;
    const auto peer = theatre.subscribe({}, {.encoding = Encoding::packed, .rate = 0.01});
    theatre.apply(push_ball).value();
    CHECK(peer->unread.empty());
    peer->tell(GENERATE(as<protocol::Message>{}, protocol::Sync{}, protocol::Step{},
                        protocol::Submit{1, {op::Create{}}},
                        protocol::Subscribe{.encoding = Encoding::packed, .rate = 0.01}));
    theatre.run();
    CHECK(ball_x(*peer) == 1);
    CHECK(peer->revision == theatre.owner->authority().revision());
}

TEST_CASE("an impossible rate or an unknown encoding is refused and the stream goes on as it was") {
    Theatre theatre;
    const auto peer = theatre.subscribe();
    for (const double rate : {0.0, -1.0, 0.001, std::nan("")}) {
        peer->tell(protocol::Subscribe{.request = 1, .rate = rate});
        CHECK(peer->take<protocol::Failure>().at(0).error.field == "rate");
    }
    peer->tell(protocol::Subscribe{.request = 1, .encoding = Encoding{9}});
    CHECK(peer->take<protocol::Failure>().at(0).error.code == Errc::unsupported);
    theatre.apply(push_ball).value();
    CHECK(ball_x(*peer) == 1);
}

}  // namespace diorama::server
