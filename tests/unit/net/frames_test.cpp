#include "server/net/input_buffer.hpp"
#include "tests/support/raw_peer.hpp"
#include "tests/unit/net/echo_server.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;
using limits::kibibyte;
using limits::mebibyte;

#define EACH_TRANSPORT GENERATE(Transport::tcp, Transport::unix_socket, Transport::websocket)

bool echoes(FrameSocket& peer, const std::string& text = "hello") {
    peer.send(frame_of(text));
    return peer.receive() == frame_of(text);
}

FrameSocket greeted(const EchoServer& server, Transport transport) {
    FrameSocket peer{server.address, transport};
    REQUIRE(echoes(peer));
    return peer;
}

/// The frame that comes before the end of the stream.
std::string last_words(FrameSocket& peer) {
    const auto words = peer.receive();
    CHECK_FALSE(peer.receive());
    return words.value_or("");
}

/// Far more than the sockets between two ends can hold.
class LargeSource final : public server::FrameSource {
public:
    static constexpr std::size_t count = 96;

    static std::string part(std::size_t index) { return frame_of(std::to_string(index) + std::string(mebibyte, 'x')); }

    protocol::Frame frame(std::size_t index) override {
        pulled = index + 1;
        return index < count ? shared_frame(part(index)) : protocol::Frame{};
    }

    std::atomic<std::size_t> pulled = 0;
};

/// Queues more than the sockets can hold, and returns the number of frames.
int flood(EchoServer& server) {
    constexpr int count = 96;
    server.link()->send(std::vector<server::Output>(count, shared_frame(frame_of(std::string(mebibyte, 'x')))));
    return count;
}

/// Another connection makes round trips, which gives a stalled one every chance to go on wrongly.
void let_the_server_work(const EchoServer& server) {
    for (int trip = 0; trip < 20; ++trip) REQUIRE(http(server.address, "GET", "/").status == 200);
}

TEST_CASE("frames of any size arrive whole and in order however the stream is cut") {
    EchoServer server;
    FrameSocket peer{server.address, EACH_TRANSPORT};

    for (const char byte : peer.on_the_wire(frame_of("slowly"))) peer.socket().write({&byte, 1});
    CHECK(peer.receive() == frame_of("slowly"));

    std::string burst;
    for (int number = 0; number < 3000; ++number) burst += peer.on_the_wire(frame_of(std::to_string(number)));
    peer.socket().write(burst);
    for (int number = 0; number < 3000; ++number) REQUIRE(peer.receive() == frame_of(std::to_string(number)));

    CHECK(echoes(peer, std::string(EchoServer::frame_bytes_max - frame_of("").size(), 'x')));
    CHECK(echoes(peer));
    CHECK(server.metrics.bytes_received.value() > EchoServer::frame_bytes_max);
    CHECK(server.metrics.bytes_sent.value() > EchoServer::frame_bytes_max);
    CHECK(server.metrics.connections.value() == 1);

    peer.socket().close();
    CHECK(wait_until([&] { return server.handlers == 0 && server.metrics.connections.value() == 0; }));
    CHECK(server.faults == 0);
}

TEST_CASE("an input buffer grows with what it receives and shrinks afterwards") {
    server::InputBuffer buffer;
    while (buffer.size() < 8 * mebibyte) {
        const auto room = buffer.room();
        REQUIRE(room.size() <= std::max(buffer.size(), 16 * kibibyte));
        buffer.received(room.size());
    }
    buffer.consume(buffer.size());
    CHECK(buffer.room().size() == 16 * kibibyte);
}

TEST_CASE("the sender of an oversized frame is told why even if it writes all of it first") {
    EchoServer server;
    const auto transport = EACH_TRANSPORT;
    auto bystander = greeted(server, transport);
    auto peer = greeted(server, transport);

    peer.send(frame_of(std::string(3 * EchoServer::frame_bytes_max, 'x')));

    CHECK_THAT(last_words(peer), Contains("limit_exceeded"));
    CHECK(echoes(bystander));
}

TEST_CASE("a frame that is cut short is a fault") {
    EchoServer server;
    const auto transport = EACH_TRANSPORT;
    auto peer = greeted(server, transport);

    peer.send(frame_of("cut short").substr(0, GENERATE(2, 15)));
    if (transport != Transport::websocket) peer.socket().finish_writing();

    CHECK_THAT(last_words(peer), Contains("malformed"));
    CHECK(server.frames == 1);
}

TEST_CASE("a WebSocket message is exactly one binary frame") {
    EchoServer server;
    auto peer = greeted(server, Transport::websocket);
    const auto frame = frame_of("hello");

    SECTION("it may come in parts with a ping between them") {
        peer.socket().write(websocket_frame(frame.substr(0, 3), WebSocketPart::first_of_binary) +
                            websocket_frame("", WebSocketPart::ping) +
                            websocket_frame(frame.substr(3), WebSocketPart::last));
        CHECK(peer.receive() == frame);
    }
    SECTION("text is a fault") {
        peer.socket().write(websocket_frame("hello", WebSocketPart::text));
        CHECK_THAT(last_words(peer), Contains("text"));
    }
    SECTION("two frames or none are a fault") {
        peer.send(GENERATE_COPY(frame + frame, std::string{}));
        CHECK_THAT(last_words(peer), Contains("not one frame"));
    }
}

TEST_CASE("what was queued before a close is written and what follows is dropped") {
    EchoServer server;
    auto peer = greeted(server, EACH_TRANSPORT);
    const auto link = server.link();

    link->send({shared_frame(frame_of("goodbye"))});
    link->close();
    link->send({shared_frame(frame_of("too late"))});

    CHECK(last_words(peer) == frame_of("goodbye"));
    CHECK(wait_until([&] { return server.handlers == 0; }));
    peer.socket().close();
    CHECK(wait_until([&] { return server.metrics.connections.value() == 0; }, patience / 2));
}

TEST_CASE("a source is encoded only as the peer reads") {
    EchoServer server;
    auto peer = greeted(server, EACH_TRANSPORT);
    const auto source = std::make_shared<LargeSource>();

    server.link()->send({source, shared_frame(frame_of("after"))});
    REQUIRE(wait_until([&] { return source->pulled > 0; }));
    let_the_server_work(server);
    CHECK(source->pulled < LargeSource::count / 2);

    for (std::size_t at = 0; at < LargeSource::count; ++at) REQUIRE((peer.receive() == LargeSource::part(at)));
    CHECK(peer.receive() == frame_of("after"));
    CHECK(wait_until([&] { return server.metrics.backlog_bytes.value() == 0; }));
}

TEST_CASE("reading stops while tickets are alive and goes on when they die") {
    const auto transport = EACH_TRANSPORT;
    auto options = EchoServer::quiet();
    SECTION("by count") { options.input_frames_max = 3; }
    SECTION("by size") { options.input_bytes_max = 3 * frame_of("x").size(); }
    EchoServer server{options};
    server.holds_tickets = true;
    FrameSocket peer{server.address, transport};

    for (int sent = 0; sent < 5; ++sent) peer.send(frame_of("x"));
    REQUIRE(wait_until([&] { return server.frames >= 3; }));
    let_the_server_work(server);
    CHECK(server.frames == 3);

    server.release_tickets();
    CHECK(wait_until([&] { return server.frames == 5; }));
}

TEST_CASE("behind a backlog acknowledgements pass and requests wait") {
    EchoServer server;
    auto peer = greeted(server, EACH_TRANSPORT);
    const int flooded = flood(server);

    peer.send(bytes_of(protocol::Received{1}));
    peer.send(bytes_of(protocol::Heartbeat{}));
    peer.send(bytes_of(protocol::Sync{1}));
    REQUIRE(wait_until([&] { return server.frames >= 3; }));
    let_the_server_work(server);
    CHECK(server.frames == 3);

    for (int read = 0; read < flooded + 2; ++read) REQUIRE(peer.receive());
    CHECK(peer.receive() == bytes_of(protocol::Sync{1}));
}

TEST_CASE("a peer that never reads is dropped after its grace and leaves no backlog") {
    auto options = EchoServer::quiet();
    options.close_grace = Duration{20};
    EchoServer server{options};
    const auto peer = greeted(server, EACH_TRANSPORT);

    flood(server);
    server.link()->close();

    CHECK(wait_until([&] { return server.metrics.connections.value() == 0; }));
    CHECK(server.metrics.backlog_bytes.value() == 0);
    CHECK(server.handlers == 0);
}

TEST_CASE("an idle connection gets heartbeats") {
    auto options = EchoServer::quiet();
    options.heartbeat_interval = Duration{5};
    EchoServer server{options};
    FrameSocket peer{server.address, EACH_TRANSPORT};
    peer.send(frame_of("hello"));

    int heartbeats = 0;
    for (int read = 0; read < 4; ++read) heartbeats += peer.receive() == bytes_of(protocol::Heartbeat{}) ? 1 : 0;
    CHECK(heartbeats >= 3);
}

TEST_CASE("a peer that falls silent is told so and dropped") {
    auto options = EchoServer::quiet();
    options.silence_time = Duration{300};
    EchoServer server{options};
    auto peer = greeted(server, EACH_TRANSPORT);
    CHECK_THAT(last_words(peer), Contains("timed_out: the client sent nothing"));
}

TEST_CASE("a peer that never finishes its first frame is told so and dropped") {
    auto options = EchoServer::quiet();
    // What is sent must arrive within it, so it is long, and the peers wait it out together.
    options.per_client.handshake_time = std::chrono::seconds{3};
    EchoServer server{options};
    std::vector<FrameSocket> peers;
    for (const auto transport : {Transport::tcp, Transport::unix_socket, Transport::websocket}) {
        auto& peer = peers.emplace_back(server.address, transport);
        const auto bytes = peer.on_the_wire(frame_of("hello"));
        peer.socket().write(bytes.substr(0, bytes.size() - 1));
    }
    for (auto& peer : peers) CHECK_THAT(last_words(peer), Contains("timed_out: no hello"));
}

TEST_CASE("an exception ends only its own connection") {
    EchoServer server;
    const auto transport = EACH_TRANSPORT;
    auto bystander = greeted(server, transport);
    auto peer = greeted(server, transport);

    peer.send(frame_of("throw"));
    CHECK_FALSE(peer.receive());
    CHECK_THROWS(http(server.address, "GET", "/throw"));

    CHECK(echoes(bystander));
    CHECK(wait_until([&] { return server.handlers == 1; }));
}

TEST_CASE("stopping ends every connection and leaves links harmless") {
    auto options = EchoServer::quiet();
    options.close_grace = Duration{50};
    EchoServer server{options};
    Socket unspoken{server.address};
    auto peer = greeted(server, EACH_TRANSPORT);

    server.stop();
    server.link()->send({shared_frame(frame_of("too late"))});
    server.link()->close();

    CHECK_FALSE(peer.receive());
    CHECK(unspoken.read_to_end().empty());
    CHECK(server.handlers == 0);
    CHECK(server.metrics.connections.value() == 0);
    CHECK_FALSE(std::filesystem::exists(server.address.unix_socket));
}

TEST_CASE("past the connection limit a peer is told why until there is room") {
    auto options = EchoServer::quiet();
    options.connections_max = 1;
    EchoServer server{options};
    auto first = greeted(server, Transport::tcp);

    CHECK(http(server.address, "GET", "/").error_code() == "unavailable");
    {
        RawPeer second{server.address};
        CHECK_THROWS_WITH(second.hello({}), Contains("limit of 1 connections"));
    }

    first.socket().close();
    REQUIRE(wait_until([&] { return server.metrics.connections.value() == 0; }));
    CHECK(http(server.address, "GET", "/").status == 200);
}

}  // namespace
}  // namespace diorama::testing
