// The client's core against a scripted server, in simulated time.
#include "client/cpp/core.hpp"

#include <catch2/catch.hpp>
#include <diorama/limits.hpp>
#include <set>

#include "tests/unit/client/script.hpp"

namespace diorama::client::scripted {
namespace {

TEST_CASE_METHOD(Script, "a chunked delta is applied whole and then acknowledged") {
    join();
    auto first = creating(2, 2);
    first.more = true;
    hear(first);
    CHECK(core.replica().tree().size() == 1);
    CHECK(sent<Received>().empty());

    hear(creating(2, 3));
    CHECK(core.replica().tree().size() == 3);
    CHECK(updates.back().changes.size() == 2);
    CHECK(only<Received>().deltas == 2);
}

TEST_CASE_METHOD(Script, "deltas are acknowledged by half of either window") {
    join();
    for (Handle node = 2; node <= 3; ++node) hear(creating(node, node));
    CHECK(sent<Received>().empty());
    hear(creating(4, 4));
    CHECK(only<Received>().deltas == 4);

    auto large = creating(5, 5);
    large.changes.names.add(5, std::string(2048, 'x'));
    hear(large);
    CHECK(only<Received>().deltas == 5);
}

TEST_CASE_METHOD(Script, "a batch's callbacks wait in order until the replica shows it") {
    join();
    const auto first = submit();
    const auto second = submit();
    hear(Applied{first, {Revision{2}}});
    hear(Durable{first});
    hear(Refused{second, {Errc::cycle}});
    CHECK(log.empty());
    CHECK_FALSE(core.settled());

    hear(creating(2, 2));
    CHECK(log == Log{"applied ok", "durable ok", "applied cycle", "durable cycle"});
    CHECK(core.settled());
}

TEST_CASE_METHOD(Script, "a reconnect resumes and resends only what is not durable") {
    greet(first_welcome, {NodeId{1}});
    hear(creating(1, 1, true));
    const auto durable = submit();
    const auto applied = submit();
    CHECK(sent<Submit>().size() == 2);
    hear(Applied{durable, {Revision{2}}});
    hear(Applied{applied, {Revision{3}}});
    hear(Durable{durable});
    hear(creating(3, 2));
    auto half = creating(4, 3);
    half.more = true;
    hear(half);
    lose();
    const auto queued = submit();

    const auto request = greet();
    CHECK(hello.identity == first_welcome.identity);
    CHECK(request.roots == ViewRoots{NodeId{1}});
    CHECK(request.resume.value_or(ResumePoint{}).revision == Revision{3});
    const auto resent = sent<Submit>();
    REQUIRE(resent.size() == 2);
    CHECK(resent[0].sequence == applied);
    CHECK(resent[1].sequence == queued);
    CHECK(resent[1].settled == durable);

    hear(Applied{applied, {Revision{3}}});
    hear(Durable{applied});
    hear(Delta{Revision{4}});
    CHECK(log == Log{"applied ok", "applied ok", "durable ok", "durable ok"});
    CHECK(core.replica().tree().size() == 2);
}

TEST_CASE_METHOD(Script, "an Applied that a crash undid is not reported") {
    join();
    const auto batch = submit();
    CHECK(sent<Submit>().size() == 1);
    hear(Applied{batch, {Revision{2}}});
    lose();

    auto after_crash = first_welcome;
    after_crash.epoch = Epoch{2};
    greet(after_crash);
    hear(creating(500, 1, true));
    CHECK(log.empty());
    hear(Refused{batch, {Errc::not_found}});
    CHECK(log == Log{"applied not_found", "durable not_found"});
}

TEST_CASE_METHOD(Script, "a forgotten client's batches expire and it mints from its new range") {
    join();
    submit();
    CHECK(sent<Submit>().size() == 1);
    lose();

    auto stranger = first_welcome;
    stranger.identity.client = ClientId{9};
    stranger.ids = {5'000'000, 6'000'000};
    CHECK(greet(stranger).resume.has_value());
    CHECK(sent<Submit>().empty());
    CHECK(log == Log{"applied expired", "durable expired"});
    CHECK(core.mint(1) == IdRange{5'000'000, 5'000'001});
}

TEST_CASE_METHOD(Script, "a scene that was replaced is not resumed") {
    join();
    lose();
    auto other = first_welcome;
    other.identity.scene = SceneUid{8};
    CHECK_FALSE(greet(other).resume.has_value());
    hear(creating(1, 2, true));
    CHECK(core.replica().tree().size() == 1);
    CHECK(updates.back().events_missed);
}

TEST_CASE_METHOD(Script, "steps and transient batches are never resent but a sync is") {
    join();
    core.step({}, 1, logged<Result<Revision>>("step")).value();
    core.submit({}, {.on_applied = logged<Result<Receipt>>("transient"), .transient = true}).value();
    core.sync(logged<Result<Revision>>("sync")).value();
    CHECK(only<Submit>().transient);
    lose();
    CHECK(log == Log{"step expired", "transient expired"});
    CHECK(core.submit({}, {.transient = true}).error().code == Errc::unavailable);

    greet();
    CHECK(sent<Step>().empty());
    CHECK(sent<Submit>().empty());
    hear(Done{only<Sync>().request, Revision{1}});
    CHECK(log.size() == 2);
    hear(Delta{Revision{1}});
    CHECK(log.back() == "sync ok");
}

TEST_CASE_METHOD(Script, "a view change that was cut before its delta is made again from the old view") {
    greet(first_welcome, {NodeId{1}});
    hear(creating(1, 1, true));
    core.set_view({"other"}, logged<Status>("view")).value();
    hear(Subscribed{only<Subscribe>().request, {NodeId{2}}});
    lose();

    core.on_connected(now);
    hear(first_welcome);
    const auto requests = sent<Subscribe>();
    REQUIRE(requests.size() == 2);
    CHECK(requests[0].roots == ViewRoots{NodeId{1}});
    hear(Subscribed{requests[0].request, {NodeId{1}}});
    hear(Delta{Revision{1}});
    CHECK(log.empty());
    hear(Subscribed{requests[1].request, {NodeId{2}}});
    hear(creating(1, 2));
    CHECK(log == Log{"view ok"});
    CHECK(core.view() == std::vector{NodeId{2}});
}

TEST_CASE_METHOD(Script, "a delta that does not fit empties the replica and brings a snapshot") {
    join();
    Delta misfit{Revision{2}};
    misfit.changes.names.add(99, "unbound");
    hear(misfit);
    CHECK(core.take_hang_up());
    CHECK(core.replica().tree().size() == 0);
    CHECK(core.status().reason.value_or(cut).code == Errc::damaged);

    CHECK(greet().resume.value_or(ResumePoint{}).epoch != first_welcome.epoch);
    hear(creating(2, 5, true));
    CHECK(core.status().state == ConnectionState::connected);
    CHECK(core.replica().tree().size() == 1);
}

TEST_CASE_METHOD(Script, "ids are reserved before they run out and are never minted twice") {
    join();
    CHECK(core.mint(10) == IdRange{1000, 1010});
    lose();
    greet();
    CHECK(core.mint(IdStock::refill - 20).value_or(IdRange{}).first == 1010);
    CHECK(core.mint(1).has_value());
    const auto request = only<ReserveIds>();
    CHECK_FALSE(core.mint(100).has_value());

    hear(IdsReserved{request.request, {9'000'000, 9'000'000 + request.count}});
    CHECK(core.mint(100) == IdRange{9'000'000, 9'000'100});
    CHECK(core.mint(1) == IdRange{9'000'100, 9'000'101});
    CHECK(core.reserve_ids(limits::ids_per_reservation + 1, nullptr).error().code == Errc::limit_exceeded);
}

TEST_CASE_METHOD(Script, "unsettled batches are bounded") {
    join();
    const auto first = submit();
    for (std::size_t count = 1; count < limits::unsettled_batches; ++count) submit();
    CHECK(core.submit({}).error().code == Errc::limit_exceeded);
    hear(Applied{first, {Revision{1}}});
    CHECK_FALSE(core.outbox().room());
    hear(Durable{first});
    CHECK(core.submit({}));
}

TEST_CASE("the bytes of unsettled batches are bounded") {
    const std::vector<std::uint8_t> bytes(limits::mebibyte);
    Outbox outbox;
    while (outbox.room()) outbox.add({.kind = Pending::Kind::batch, .frame = {nullptr, bytes}});
    CHECK(outbox.batches() == limits::unsettled_bytes / limits::mebibyte + 1);
    outbox.take(1);
    CHECK(outbox.room());
}

TEST_CASE_METHOD(Script, "only a batch that was never sent can be withdrawn") {
    join();
    const auto on_the_wire = submit();
    CHECK(sent<Submit>().size() == 1);
    lose();
    CHECK_FALSE(core.withdraw(on_the_wire));
    CHECK(core.withdraw(submit()));
    greet();
    CHECK(only<Submit>().sequence == on_the_wire);
}

TEST_CASE_METHOD(Script, "an idle client sends heartbeats and leaves a silent server") {
    join();
    const auto joined = now;
    std::size_t signs_of_life = 0;
    while (!core.take_hang_up()) {
        now = core.next_wake().value_or(now);
        core.advance(now);
        signs_of_life += core.take_frames(now).size();
    }
    CHECK(now - joined == limits::silence_time);
    CHECK(signs_of_life == limits::silence_time / limits::heartbeat_interval - 1);
    CHECK(core.status().state == ConnectionState::connecting);
}

TEST_CASE_METHOD(Script, "retries back off to a limit and start over after a success") {
    join();
    const auto wait_for_dial = [&] {
        lose();
        const auto lost = std::exchange(now, core.next_wake().value_or(now));
        core.advance(now);
        CHECK(core.take_dial());
        return now - lost;
    };
    const auto first = wait_for_dial();
    for (const auto longest : {100ms, 200ms, 400ms, 500ms, 500ms}) {
        const auto waited = wait_for_dial();
        CHECK((waited > longest / 2 && waited <= longest));
    }
    join();
    CHECK(wait_for_dial() == first);
}

TEST_CASE("clients that lose their server together come back at different times") {
    std::set<Instant::duration> waits;
    for (std::uint64_t client = 1; client <= 20; ++client) {
        Script script;
        auto welcome = first_welcome;
        welcome.identity.client = ClientId{client};
        script.greet(welcome);
        script.hear(creating(1, 1, true));
        script.lose();
        waits.insert(script.core.next_wake().value_or(script.now) - script.now);
    }
    REQUIRE(waits.size() == 20);
    CHECK(std::ranges::all_of(waits, [](auto wait) { return wait > 25ms && wait <= 50ms; }));
}

TEST_CASE_METHOD(Script, "a first connection that fails closes the client at once") {
    core.advance(now);
    CHECK(core.take_dial());
    lose();
    CHECK(core.status().reason == cut);
    CHECK_FALSE(core.next_wake().has_value());
    CHECK(core.submit({}).error() == cut);
}

TEST_CASE_METHOD(Script, "a server that is going away is retried but a deleted scene closes the client") {
    join();
    submit();
    hear(Failure{0, {Errc::unavailable, "shutting down"}});
    CHECK(core.status().state == ConnectionState::connecting);

    core.on_connected(now);
    hear(Failure{0, {Errc::not_found, "deleted"}});
    CHECK(core.status().state == ConnectionState::closed);
    CHECK(log == Log{"applied not_found", "durable not_found"});
}

TEST_CASE_METHOD(Script, "a batch that was sent is not called refused because the view's root is missing") {
    core.on_connected(now);
    submit();
    hear(first_welcome);
    const auto request = only<Subscribe>();
    REQUIRE(sent<Submit>().size() == 1);
    hear(Failure{request.request, Error{Errc::not_found, "no such node"}.in_field("roots")});
    CHECK(core.status().reason->code == Errc::not_found);
    CHECK(log == Log{"applied expired", "durable expired"});
}

TEST_CASE_METHOD(Script, "closing tells which batches may have been applied") {
    join();
    submit();
    CHECK(sent<Submit>().size() == 1);
    submit();
    core.close(cut);
    deliver();
    CHECK(log == Log{"applied expired", "durable expired", "applied unavailable", "durable unavailable"});
}

TEST_CASE("a reconnect creates only an in-memory scene anew") {
    const bool in_memory = GENERATE(false, true);
    Script script{{.scene = "lab", .create = SceneSettings{.in_memory = in_memory}}};
    auto welcome = first_welcome;
    welcome.settings.in_memory = in_memory;
    script.greet(welcome);
    CHECK(script.hello.create.has_value());
    script.hear(creating(1, 1, true));
    script.lose();
    script.greet(welcome);
    CHECK(script.hello.create.has_value() == in_memory);
}

TEST_CASE_METHOD(Script, "a bad frame ends the connection and an unknown message does not") {
    join();
    hear(Message{});
    CHECK_FALSE(core.take_hang_up());
    core.on_frame(std::vector<std::uint8_t>(16, 0xff), now);
    CHECK(core.take_hang_up());
    CHECK(core.replica().tree().size() == 1);
}

}  // namespace
}  // namespace diorama::client::scripted
