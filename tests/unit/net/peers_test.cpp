#include <unistd.h>

#include <numeric>

#include "server/host/fair_queue.hpp"
#include "server/net/access_policy.hpp"
#include "server/net/admissions.hpp"
#include "server/net/allowance.hpp"
#include "server/net/http_headers.hpp"
#include "tests/unit/net/echo_server.hpp"

namespace diorama::testing {
namespace {

using namespace std::chrono_literals;
using server::Peer;
using server::token_in;

const Peer nearby{.address = "127.0.0.1"};
const Peer faraway{.address = "192.0.2.1", .local = false};

TEST_CASE("a token comes from the bearer header or else from the cookie") {
    CHECK(token_in({}).empty());
    CHECK(token_in({{"authorization", "bearer  one "}, {"cookie", "diorama_token=two"}}) == "one");
    CHECK(token_in({{"authorization", "Basic one"}, {"cookie", "theme=dark; diorama_token=two; x=y"}}) == "two");
    CHECK(token_in({{"cookie", "not_diorama_token=two"}}).empty());
}

TEST_CASE("the cookie does not count for a page of another origin") {
    server::HttpHeaders headers{{"host", "localhost:7400"}, {"cookie", "diorama_token=two"}};

    headers["origin"] = "http://localhost:7400";
    CHECK(token_in(headers) == "two");
    headers["origin"] = "http://localhost:3000";
    CHECK(token_in(headers).empty());
}

TEST_CASE("the service is given the token of each request and of a WebSocket's handshake") {
    EchoServer server;
    Socket socket{server.address};

    CHECK(http(socket, "GET", "/token", {}, {{"authorization", "Bearer one"}}).body == "one");
    CHECK(http(socket, "GET", "/token").body.empty());

    auto headers = websocket_headers();
    headers["cookie"] = "diorama_token=two";
    socket.write(http_request_text("GET", "/v1/ws", {}, headers));
    REQUIRE(wait_until([&] { return server.handlers == 1; }));
    CHECK(server.peer().token == "two");
    CHECK(server.peer().address == "127.0.0.1");
}

TEST_CASE("a request can be refused before its body is sent") {
    EchoServer server;
    Socket socket{server.address};

    socket.write(
        http_request_text("POST", "/screened", {}, {{"content-length", "1000000"}, {"expect", "100-continue"}}));

    const auto answer = read_http_answer(socket);
    CHECK(answer.status == 401);
    CHECK(answer.header("www-authenticate") == "Bearer");
}

TEST_CASE("hanging up ends an endless response and spares a later request") {
    EchoServer server;
    Socket socket{server.address};
    REQUIRE(http(socket, "GET", "/").status == 200);
    const auto earlier = server.hang_up();
    socket.write(http_request_text("GET", "/later"));
    const auto reply = server.take_reply();

    earlier();
    std::vector<server::HttpReply> unanswered;
    reply({.body = "first piece", .more = [&](server::HttpReply next) { unanswered.push_back(std::move(next)); }});
    CHECK_FALSE(socket.read_through("first piece").empty());

    server.hang_up()();
    CHECK(socket.read_to_end().empty());
    server.stop();
}

TEST_CASE("beyond loopback a host may be any address but not any name") {
    auto policy = server::AccessPolicy::create({}, {}).value();
    CHECK_FALSE(policy.check_host("192.0.2.1:7400"));

    policy.allow_this_machine();

    std::array<char, 256> name{};
    REQUIRE(::gethostname(name.data(), name.size() - 1) == 0);
    CHECK(policy.check_host(name.data()));
    CHECK(policy.check_host("192.0.2.1:7400"));
    CHECK(policy.check_host("[2001:db8::1]"));
    CHECK_FALSE(policy.check_host("192.0.2.1.other.example"));
}

TEST_CASE("one address beyond loopback cannot take every connection") {
    server::Admissions admissions{{.connections_max = 6, .per_client = {.connections = 2}}};
    REQUIRE(admissions.enter(faraway));
    REQUIRE(admissions.enter(faraway));

    CHECK_THAT(admissions.enter(faraway).error().message, Catch::Contains("--max-connections-per-address"));
    CHECK(admissions.enter({.address = "192.0.2.2", .local = false}));
    for (int count = 0; count < 3; ++count) CHECK(admissions.enter(nearby));
    CHECK_FALSE(admissions.enter(nearby));

    admissions.leave(faraway);
    CHECK(admissions.enter(faraway));
}

TEST_CASE("with a certificate plain text comes only from loopback unless it is allowed") {
    const auto by_default = TlsOptions{}.plain_text;

    CHECK(server::check_encryption(nearby, by_default));
    CHECK(server::check_encryption(faraway, by_default).error().code == Errc::forbidden);
    CHECK(server::check_encryption({.address = "192.0.2.1", .local = false, .encrypted = true}, by_default));
    CHECK(server::check_encryption(faraway, PlainText::anywhere));
}

TEST_CASE("an allowance saves up one second and charges for count or size") {
    const Instant start = Instant{} + 1h;
    server::Allowance allowance{10, 1000};

    for (int message = 0; message < 10; ++message) allowance.spend(1, start);
    CHECK(allowance.paid_at() == start);
    allowance.spend(1, start);
    CHECK(allowance.paid_at() == start + 100ms);

    allowance.spend(3000, start + 1h);
    CHECK(allowance.paid_at() == start + 1h + 2s);
}

TEST_CASE("a job waits for two rounds of a flood at most and the flood keeps its order") {
    server::FairQueue<int> queue;
    std::vector<int> flood(1000);
    std::iota(flood.begin(), flood.end(), 0);
    for (const int job : flood) queue.push(job, ConnectionId{1});
    auto served = queue.take_round();

    queue.push(-1, ConnectionId{2});
    queue.push(-2);
    while (!queue.empty()) std::ranges::copy(queue.take_round(), std::back_inserter(served));

    CHECK(served[2 * queue.round_jobs_max] == -1);
    CHECK(served[2 * queue.round_jobs_max + 1] == -2);
    std::erase_if(served, [](int job) { return job < 0; });
    CHECK(served == flood);
}

TEST_CASE("a flood of pings ends its connection and a few do not") {
    auto options = EchoServer::quiet();
    options.per_client.messages_per_s = 10;
    EchoServer server{options};
    FrameSocket peer{server.address, Transport::websocket};
    const auto ping_then_greet = [&](int pings) {
        std::string bytes;
        for (int count = 0; count < pings; ++count) bytes += websocket_frame("", WebSocketPart::ping);
        peer.socket().write(bytes + peer.on_the_wire(frame_of("hello")));
        return peer.receive();
    };

    CHECK(ping_then_greet(5) == frame_of("hello"));
    CHECK(ping_then_greet(1000) == std::nullopt);
}

TEST_CASE("a pong never falls inside a gathered message") {
    EchoServer server;
    FrameSocket peer{server.address, Transport::websocket};
    peer.send(frame_of("hello"));
    REQUIRE(peer.receive());
    std::vector<std::string> frames;
    for (const std::size_t size : {125, 126, 65'535, 65'536, 16'000'000, 12}) {
        frames.push_back(frame_of(std::string(size - frame_of("").size(), 'x')));
    }

    for (const auto& frame : frames) server.link()->send({shared_frame(frame)});
    for (const auto& frame : frames) {
        peer.socket().write(websocket_frame("", WebSocketPart::ping));
        REQUIRE((peer.receive() == frame));
    }
}

}  // namespace
}  // namespace diorama::testing
