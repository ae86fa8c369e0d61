// The FlatBuffers protocol of the real daemon, message by message.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <diorama/limits.hpp>

#include "protocol/packing/delta_reader.hpp"
#include "tests/support/daemon.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::testing {
namespace {

using namespace protocol;

#define EACH_TRANSPORT GENERATE(Transport::tcp, Transport::unix_socket, Transport::websocket)

constexpr auto encodes = "diorama_deltas_encoded_total";
constexpr auto snapshots = "diorama_snapshots_sent_total";

/// A peer of the scene "lab" that reads whole deltas, and acknowledges them only when told to.
struct Viewer : RawPeer {
    explicit Viewer(const Daemon& daemon, Transport transport = Transport::tcp, std::optional<Identity> identity = {})
        : RawPeer{daemon.address(), transport}, welcome{hello({.scene = "lab", .identity = identity})} {}

    Delta subscribe(std::optional<ResumePoint> resume = {}) {
        send(Subscribe{.request = 1, .resume = resume});
        expect<Subscribed>();
        return next_delta();
    }

    Delta next_delta() {
        DeltaReader reader;
        for (;;) {
            auto whole = reader.take(expect<Delta>()).value();
            if (!whole) continue;
            ++deltas;
            return std::move(*whole);
        }
    }

    void acknowledge() { send(Received{deltas}); }

    Revision sync() {
        send(Sync{2});
        return expect<Done>().revision;
    }

    /// Returns the last delta.
    Delta read_up_to(Revision revision) {
        for (;;) {
            auto delta = next_delta();
            acknowledge();
            if (delta.revision >= revision) return delta;
        }
    }

    Receipt apply(Command command, bool transient = false) {
        send(Submit{++sequence, {std::move(command)}, sequence - 1, transient});
        return expect<Applied>().receipt;
    }

    Welcome welcome;
    std::uint64_t deltas = 0;
    std::uint64_t sequence = 0;
};

struct EmptyLab {
    EmptyLab() { daemon.create_scene("lab"); }

    void move_arm(int x) const {
        daemon.apply("lab", fmt::format(R"([{{"op": "ensure", "path": "/arm", "position": [{}, 0, 0]}}])", x));
    }

    Daemon daemon;
};

/// The reason given just before the connection ends.
Error last_words(RawPeer& peer) {
    const auto failure = peer.expect<Failure>();
    CHECK(failure.request == 0);
    CHECK_FALSE(peer.receive());
    return failure.error;
}

TEST_CASE_METHOD(EmptyLab, "a batch from one peer reaches another over each transport") {
    const auto transport = EACH_TRANSPORT;
    Viewer writer{daemon, transport};
    Viewer reader{daemon, transport};
    CHECK(reader.subscribe().snapshot);
    const NodeId minted{writer.welcome.ids.first};

    const auto receipt = writer.apply(op::Create{.properties = {.name = "arm"}, .id = minted});

    CHECK(receipt.created == std::vector{minted});
    CHECK(writer.expect<Durable>().sequence == 1);
    const auto delta = reader.next_delta();
    CHECK(delta.revision == receipt.revision);
    CHECK(delta.changes.bound.values == std::vector{minted});
    CHECK(delta.changes.names.values == std::vector<std::string>{"arm"});
}

TEST_CASE_METHOD(EmptyLab, "a bad frame ends its own connection with a reason and no other") {
    const auto transport = EACH_TRANSPORT;
    Viewer bystander{daemon, transport};
    const auto revision = bystander.sync();
    Viewer peer{daemon, transport};
    const auto submit = bytes_of(Submit{1, {op::Create{}}});

    SECTION("broken") {
        peer.send_bytes(
            size_prefixed("\xff\xff\xff\x7f"
                          "DIOR and no table"));
        CHECK(last_words(peer).code == Errc::malformed);
    }
    SECTION("empty") {
        peer.send_bytes(size_prefixed(""));
        CHECK(last_words(peer).code == Errc::malformed);
    }
    SECTION("truncated") {
        peer.send_bytes(submit.substr(0, submit.size() - 1));
        if (transport != Transport::websocket) peer.socket().finish_writing();
        CHECK(last_words(peer).code == Errc::malformed);
    }
    SECTION("oversized") {
        peer.send_bytes("\xff\xff\xff\xff" + submit.substr(4));
        CHECK(last_words(peer).code == Errc::limit_exceeded);
    }
    SECTION("an oversized hello") {
        RawPeer stranger{daemon.address(), transport};
        stranger.send(Hello{.version = version, .user = std::string(limits::hello_bytes, 'x')});
        CHECK(last_words(stranger).code == Errc::limit_exceeded);
    }
    SECTION("no hello") {
        RawPeer stranger{daemon.address(), transport};
        stranger.send_bytes(submit);
        CHECK_THAT(last_words(stranger).message, Catch::Contains("hello", Catch::CaseSensitive::No));
    }
    CHECK(bystander.sync() == revision);
}

TEST_CASE_METHOD(EmptyLab, "the hello settles the version and the scene") {
    RawPeer peer{daemon.address()};

    SECTION("a newer client speaks ours") { CHECK(peer.hello({.version = version + 5}).version == version); }
    SECTION("a client with no version is refused") {
        peer.send(Hello{.version = 0, .scene = "lab"});
        CHECK(last_words(peer).code == Errc::unsupported);
    }
    SECTION("a missing scene is refused") {
        peer.send(Hello{.version = version, .scene = "nowhere"});
        CHECK(last_words(peer).code == Errc::not_found);
    }
    SECTION("a missing scene is created if the hello asks") {
        CHECK(peer.hello({.scene = "new", .create = SceneSettings{.tick_rate = 5}}).settings.tick_rate == 5);
        CHECK(daemon.get("/v1/scenes/new").status == 200);
    }
}

TEST_CASE_METHOD(EmptyLab, "deleting a scene ends its connections") {
    Viewer viewer{daemon};
    REQUIRE(daemon.request("DELETE", "/v1/scenes/lab").status == 200);
    CHECK(last_words(viewer).code == Errc::not_found);
}

TEST_CASE_METHOD(EmptyLab, "a batch that is resent after a reconnect is applied once") {
    const bool crash = GENERATE(false, true);
    Viewer first{daemon};
    const auto receipt = first.apply(op::Create{});
    first.expect<Durable>();
    first.socket().close();
    if (crash) {
        daemon.kill();
        daemon.start();
    }

    Viewer again{daemon, Transport::websocket, first.welcome.identity};

    REQUIRE(again.welcome.identity == first.welcome.identity);
    CHECK(again.apply(op::Create{}) == receipt);
    CHECK(daemon.metric("diorama_batches_repeated_total") == 1);
    CHECK(again.subscribe().changes.places.size() == 1);
}

TEST_CASE_METHOD(EmptyLab, "one hundred equal subscribers cause one encode") {
    constexpr std::array transports{Transport::tcp, Transport::unix_socket, Transport::websocket};
    move_arm(0);
    std::vector<Viewer> viewers;
    for (std::size_t at = 0; at < 100; ++at) viewers.emplace_back(daemon, transports[at % 3]).subscribe();
    const auto encoded = daemon.metric(encodes);
    const auto sent = daemon.metric("diorama_deltas_sent_total");

    move_arm(7);

    for (auto& viewer : viewers) REQUIRE(viewer.next_delta().changes.positions.values == std::vector{Vec3{7, 0, 0}});
    viewers.front().sync();
    CHECK(daemon.metric(encodes) == encoded + 1);
    CHECK(daemon.metric("diorama_deltas_sent_total") == sent + 100);
}

TEST_CASE_METHOD(EmptyLab, "a subscriber past its window catches up with one merged delta") {
    move_arm(0);
    Viewer viewer{daemon};
    viewer.subscribe();
    const int window = static_cast<int>(viewer.welcome.window_deltas);

    for (int x = 1; x <= 2 * window; ++x) move_arm(x);
    while (viewer.deltas < viewer.welcome.window_deltas) viewer.next_delta();
    CHECK(wait_until([&] { return daemon.metric(R"(diorama_scene_lag_revisions{scene="lab"})") >= window; }));
    viewer.acknowledge();

    const auto merged = viewer.next_delta();
    CHECK(merged.revision == viewer.sync());
    CHECK(merged.changes.positions.values == std::vector{Vec3(2 * window, 0, 0)});
    CHECK(daemon.metric("diorama_catch_ups_total") == 1);
    CHECK(daemon.metric(snapshots) == 1);
}

TEST_CASE_METHOD(EmptyLab, "a resume sends only what changed unless the epoch has ended") {
    daemon.apply("lab", R"([{"op": "create", "name": "still"}])");
    move_arm(1);
    Viewer first{daemon};
    const ResumePoint point{first.welcome.epoch, first.subscribe().revision};
    first.socket().close();
    move_arm(2);

    const auto resumed = Viewer{daemon}.subscribe(point);

    CHECK_FALSE(resumed.snapshot);
    CHECK(resumed.changes.positions.values == std::vector{Vec3{2, 0, 0}});
    CHECK(resumed.changes.names.size() == 0);
    CHECK(daemon.metric("diorama_resumes_total") == 1);
    CHECK(daemon.metric(snapshots) == 1);

    daemon.restart();
    CHECK(Viewer{daemon}.subscribe(point).snapshot);
}

TEST_CASE_METHOD(EmptyLab, "a peer that stops reading costs bounded memory and holds up nobody and then catches up") {
    constexpr std::size_t count = 20'000;
    constexpr int rounds = 200;
    Viewer writer{daemon};
    const auto nodes = writer.apply(op::CreateMany{.positions = std::vector(count, Vec3{0})}).created;
    Viewer stalled{daemon, GENERATE(Transport::unix_socket, Transport::websocket)};
    Viewer healthy{daemon};
    stalled.subscribe();
    healthy.subscribe();
    stalled.acknowledge();
    healthy.acknowledge();

    // Queued without bound, these would come to 64 MB.
    Revision last{};
    for (int round = 1; round <= rounds; ++round) {
        last = writer.apply(op::SetMany{nodes, std::vector(count, Vec3(round, 0, 0))}, true).revision;
        REQUIRE(healthy.read_up_to(last).changes.positions.size() == count);
        REQUIRE(daemon.metric("diorama_backlog_bytes") < 2 * limits::window_bytes);
        stalled.send(Heartbeat{});  // On a slow machine, the rounds take longer than a peer may be silent.
    }

    const auto caught_up = stalled.read_up_to(last);
    CHECK((caught_up.changes.positions.values == std::vector(count, Vec3(rounds, 0, 0))));
    CHECK(stalled.deltas <= limits::window_deltas + 1);
    CHECK(daemon.metric(snapshots) == 2);
}

TEST_CASE_METHOD(EmptyLab, "a parent takes a million children and they reach a joiner in chunks") {
#ifdef DIORAMA_SANITIZED
    // The writer sends no heartbeats, and with a million it could be silent for longer than the daemon allows.
    constexpr std::size_t count = 150'000;
#else
    constexpr std::size_t count = 1'000'000;
#endif
    Viewer writer{daemon};
    const auto parent = writer.apply(op::Create{.properties = {.name = "crowd"}}).created.at(0);

    CHECK(writer.apply(op::CreateMany{.parents = std::vector(count, parent)}).created.size() == count);

    Viewer joiner{daemon};
    joiner.send(Subscribe{});
    const auto first_chunk = joiner.expect<Delta>();
    REQUIRE(first_chunk.more);
    CHECK(first_chunk.changes.places.size() + joiner.next_delta().changes.places.size() == count + 1);

    joiner.acknowledge();
    joiner.sync();
    writer.apply(op::Destroy{parent});
    CHECK(joiner.next_delta().changes.destroyed == std::vector{parent});
}

}  // namespace
}  // namespace diorama::testing
