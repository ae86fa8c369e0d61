// Seeded faults, and those that a test orders.
#include "protocol/support.hpp"
#include "tests/integration/testkit/kit.hpp"

namespace diorama::testing {
namespace {

using testkit::FaultCounts;

RawPeer subscriber_of(const testkit::Daemon& daemon) {
    RawPeer peer = peer_of(daemon);
    peer.send(protocol::Subscribe{1});
    peer.expect<protocol::Subscribed>();
    REQUIRE(peer.expect<protocol::Delta>().snapshot);
    return peer;
}

/// Each line of the trace of one conversation: the name of a fault, or of a frame's type.
std::vector<std::string> story_of(std::uint64_t seed, const std::string& user) {
    const TempDir folder;
    const auto daemon = throwaway({.faults = "delay=0.3,split=0.3", .fault_seed = seed, .trace = folder.file("trace")});
    RawPeer peer = peer_of(daemon, user);
    for (std::uint64_t request = 1; request <= 20; ++request) round_trip(peer, request);
    std::vector<std::string> story;
    for (const Json& line : trace_in(folder.file("trace")))
        story.push_back(line.value("fault", line.value("type", "")));
    return story;
}

}  // namespace

TEST_CASE("no fault can be ordered of a daemon that was not asked for faults") {
    const Daemon daemon;
    CHECK(daemon.get("/v1/faults").status == 404);
    CHECK(daemon.put("/v1/faults?faults=all", "").status == 404);
    CHECK(daemon.post("/v1/faults/disconnect", "").status == 404);
}

TEST_CASE("no fault strikes a throwaway daemon until it is asked for") {
    const auto daemon = throwaway();
    RawPeer peer = subscriber_of(daemon);
    for (std::uint64_t request = 1; request <= 200; ++request) round_trip(peer, request);
    CHECK(daemon.fired().value() == FaultCounts{});

    REQUIRE(daemon.set_faults("split=1"));
    round_trip(peer, 1);
    CHECK(daemon.fired().value().split > 0);
    CHECK(daemon.set_faults("fog").error().field == "faults");
}

TEST_CASE("each fault strikes alone and the client comes through it with every batch applied once") {
    const auto [faults, count] = GENERATE(table<const char*, std::uint64_t FaultCounts::*>({
        {"delay=0.5", &FaultCounts::delay},
        {"stall=0.1", &FaultCounts::stall},
        {"disconnect=0.1", &FaultCounts::disconnect},
        {"split=1", &FaultCounts::split},
        {"resync=0.5", &FaultCounts::resync},
    }));
    INFO(faults);
    const auto daemon = throwaway({.faults = faults, .fault_seed = 1});
    REQUIRE(daemon.apply("lab", R"([{"op": "create", "name": "arm"}])"));
    auto client = daemon.connect("lab", {.user = "ada"}).value();

    for (int batch = 0; batch < 12; ++batch) {
        REQUIRE(client.submit({op::Translate{"arm", Vec3{1, 0, 0}}}));
        REQUIRE(client.sync());
    }

    const Json scene = Json::parse(daemon.request("GET", "/v1/scenes/lab/nodes").value());
    CHECK(scene.at("nodes").at(0).at("position") == Json::array({12, 0, 0}));
    CHECK(client.read(view_hash) == daemon.hash("lab").value().hash);
    FaultCounts fired = daemon.fired().value();
    CHECK(std::exchange(fired.*count, 0) > 0);
    CHECK(fired == FaultCounts{});
}

TEST_CASE("a delay or a stall holds a frame for no less than its shortest time") {
    const auto [faults, trips, least] = GENERATE(table<const char*, std::uint64_t, Duration>({
        {"delay=1", 25, Duration{50}},
        {"stall=1", 1, Duration{200}},
    }));
    const auto daemon = throwaway();
    RawPeer peer = peer_of(daemon);
    REQUIRE(daemon.set_faults(faults));

    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t request = 1; request <= trips; ++request) round_trip(peer, request);

    // A busy machine can only make it longer.
    CHECK(std::chrono::steady_clock::now() - start >= least);
    const FaultCounts fired = daemon.fired().value();
    CHECK(fired.delay + fired.stall == 2 * trips);
}

TEST_CASE("a disconnect spares a connection until it has had a delta and then loses the frame") {
    const auto daemon = throwaway({.faults = "disconnect=1"});
    RawPeer peer = subscriber_of(daemon);
    const Revision before = daemon.hash("lab").value().revision;

    peer.send(protocol::Submit{1, {op::Create{}}});

    CHECK_FALSE(peer.receive().has_value());
    CHECK(daemon.hash("lab").value().revision == before);
    CHECK(daemon.fired().value() == FaultCounts{.disconnect = 1});
}

TEST_CASE("the replica catches up after an ordered disconnect") {
    const auto daemon = throwaway();
    auto scene = daemon.connect("lab").value();

    daemon.disconnect().value();
    daemon.apply("lab", R"([{"op": "create", "name": "arm"}])").value();
    scene.sync().value();

    CHECK(scene.read(view_hash) == daemon.hash("lab").value().hash);
    CHECK(daemon.fired().value() == FaultCounts{.disconnect = 1});
}

TEST_CASE("a resync sends a snapshot that nobody asked for") {
    const auto daemon = throwaway();
    RawPeer peer = subscriber_of(daemon);

    SECTION("when it is ordered") { REQUIRE(daemon.resync()); }
    SECTION("by chance") {
        REQUIRE(daemon.set_faults("resync=1"));
        peer.send(protocol::Received{1});
    }

    CHECK(std::get<protocol::Delta>(peer.receive().value()).snapshot);
    CHECK(daemon.fired().value() == FaultCounts{.resync = 1});
}

TEST_CASE("an ordered stall holds frames until it is released or they are lost") {
    const auto daemon = throwaway();
    RawPeer peer = peer_of(daemon);
    const auto revision = [&] { return raw(daemon.hash("lab").value().revision); };
    const auto before = revision();

    SECTION("both ways") {
        REQUIRE(daemon.stall());
        peer.send(protocol::Submit{1, {op::Create{}}});
        REQUIRE(daemon.apply("lab", R"([{"op": "create"}])"));
        REQUIRE(daemon.release());
        CHECK(raw(peer.expect<protocol::Applied>().receipt.revision) == before + 2);
    }
    SECTION("from the server") {
        REQUIRE(daemon.stall(testkit::Stall::from_server));
        peer.send(protocol::Submit{1, {op::Create{}}});
        REQUIRE(wait_until([&] { return revision() == before + 1; }));
        REQUIRE(daemon.disconnect());
        CHECK_FALSE(peer.receive().has_value());
    }
}

TEST_CASE("the seed and the user's name decide which frames the faults strike") {
    const auto story = story_of(7, "ada");
    CHECK(std::ranges::count(story, "delay") > 0);
    CHECK(std::ranges::count(story, "split") > 0);
    CHECK(story_of(7, "ada") == story);
    CHECK(story_of(8, "ada") != story);
    CHECK(story_of(7, "bob") != story);
}

}  // namespace diorama::testing
