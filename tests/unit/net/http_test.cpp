#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <thread>

#include "server/net/access_policy.hpp"
#include "tests/unit/net/echo_server.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;
using server::AccessPolicy;

HttpAnswer answer_to(const EchoServer& server, const std::string& text) {
    Socket socket{server.address};
    socket.write(text);
    return read_http_answer(socket);
}

Error refusal_to_listen(const server::NetworkOptions& options) {
    server::Metrics metrics;
    const auto network = server::Network::start(options, {}, metrics);
    REQUIRE_FALSE(network);
    return network.error();
}

TEST_CASE("one connection carries many requests even when they are sent at once") {
    EchoServer server;
    Socket socket{server.address, GENERATE(Transport::tcp, Transport::unix_socket)};

    socket.write(http_request_text("POST", "/a", "1") + http_request_text("HEAD", "/b") +
                 http_request_text("GET", "/c", "", {{"connection", "close"}}));

    CHECK(read_http_answer(socket).body == "POST/a1");
    CHECK(read_http_answer(socket, false).header("content-length") == "5");
    CHECK(read_http_answer(socket).body == "GET/c");
    CHECK(socket.read_to_end().empty());
    CHECK(server.metrics.http_requests.value() == 3);
}

TEST_CASE("a body may be chunked or wait to be asked for") {
    EchoServer server;
    Socket socket{server.address};

    socket.write(http_request_text("PUT", "/", "", {{"transfer-encoding", "chunked"}}) +
                 "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
    CHECK(read_http_answer(socket).body == "PUT/abc");

    socket.write(http_request_text("PUT", "/", "", {{"expect", "100-continue"}, {"content-length", "2"}}));
    CHECK(read_http_answer(socket).status == 100);
    socket.write("ok");
    CHECK(read_http_answer(socket).body == "PUT/ok");
}

TEST_CASE("a request that is too large is told so even if it is written whole") {
    auto options = EchoServer::quiet();
    options.per_client.message_bytes = 1000;
    EchoServer server{options};
    const std::string large(32 * limits::mebibyte, 'x');
    const auto chunked = http_request_text("PUT", "/", "", {{"transfer-encoding", "chunked"}});

    CHECK(http(server.address, "PUT", "/", large.substr(0, 1000)).status == 200);
    const auto answer = http(server.address, "PUT", "/", large);
    CHECK(answer.status == 413);
    CHECK(answer.error_code() == "limit_exceeded");
    CHECK(answer_to(server, chunked + "2000000\r\n" + large).status == 413);
    CHECK(answer_to(server, chunked + "1;" + large).status == 431);
    CHECK(http(server.address, "GET", "/", "", {{"cookie", large}}).status == 431);
}

TEST_CASE("what is not a whole request is refused with a reason") {
    auto options = EchoServer::quiet();
    // What is sent must arrive within it, so it is long, and the silent peers wait it out together.
    options.per_client.handshake_time = options.silence_time = std::chrono::seconds{3};
    EchoServer server{options};
    const auto request = http_request_text("PUT", "/", "body");

    CHECK(answer_to(server, "\x16\x03\x01 a TLS handshake starts like this").error_code() == "unsupported");
    CHECK(http(server.address, "GET", "/v1/ws").status == 426);

    std::vector<Socket> halfway;
    for (const auto& start : {request.substr(0, 20), request.substr(0, request.size() - 1)}) {
        halfway.emplace_back(server.address).write(start);
    }
    CHECK(Socket{server.address}.read_to_end().empty());
    for (Socket& each : halfway) CHECK(read_http_answer(each).status == 408);

    Socket socket{server.address};
    socket.write(request.substr(0, request.size() - 1));
    socket.finish_writing();
    CHECK(read_http_answer(socket).status == 400);
}

TEST_CASE("a reply may come later from another thread or be dropped") {
    EchoServer server;
    Socket socket{server.address};

    socket.write(http_request_text("GET", "/later"));
    server.take_reply()({.status = 405, .allow = "PUT"});
    CHECK(read_http_answer(socket).header("allow") == "PUT");

    socket.write(http_request_text("GET", "/later"));
    server.take_reply();
    CHECK(read_http_answer(socket).error_code() == "unavailable");
}

TEST_CASE("a request in progress is still answered when the server stops") {
    EchoServer server;
    Socket socket{server.address};
    socket.write(http_request_text("GET", "/later"));
    const auto reply = server.take_reply();

    const std::jthread stopper{[&] { server.stop(); }};
    CHECK(wait_until([&] { return !std::filesystem::exists(server.address.unix_socket); }));
    reply({.body = "done"});

    CHECK(read_http_answer(socket).body == "done");
    socket.close();
}

TEST_CASE("only loopback hosts and listed ones pass") {
    const auto policy = AccessPolicy::create({"Scenes.example", "proxy.example:8080"}, {}).value();

    for (const auto* host : {"localhost", "LOCALHOST:7400", "127.0.0.1:1", "127.8.9.10", "[::1]", "[::1]:7400",
                             "scenes.example:443", "proxy.example:8080"}) {
        CAPTURE(host);
        CHECK(policy.check_host(host));
    }
    for (const auto* host : {"", "other.example", "127.0.0.1.other.example", "localhost.other.example", "127.",
                             "localhost:80@other.example", "localhost, other.example", "proxy.example:81", "[::2]"}) {
        CAPTURE(host);
        const auto checked = policy.check_host(host);
        REQUIRE_FALSE(checked);
        CHECK(checked.error().code == Errc::forbidden);
        CHECK_THAT(checked.error().message, Contains("--allow-host"));
    }
}

TEST_CASE("only the daemon's own origin and listed ones pass") {
    const auto policy = AccessPolicy::create({}, {"http://LOCALHOST:3000/", "https://app.example:443"}).value();

    for (const auto* origin : {"http://localhost:7400", "http://localhost:3000", "https://app.example"}) {
        CAPTURE(origin);
        CHECK(policy.check_origin(origin, "localhost:7400"));
    }
    for (const auto* origin : {"", "null", "http://localhost", "http://localhost:7401", "http://app.example",
                               "https://app.example.other.example"}) {
        CAPTURE(origin);
        const auto checked = policy.check_origin(origin, "localhost:7400");
        REQUIRE_FALSE(checked);
        CHECK_THAT(checked.error().message, Contains("--allow-origin"));
    }
    CHECK(AccessPolicy::create({}, {"*"})->check_origin("null", "localhost"));
}

TEST_CASE("an allowance that could never match is refused") {
    CHECK_FALSE(AccessPolicy::create({"http://scenes.example"}, {}));
    CHECK_FALSE(AccessPolicy::create({}, {"localhost:3000"}));
    CHECK_FALSE(AccessPolicy::create({}, {"http://localhost:3000/app"}));
}

TEST_CASE("an address that cannot or must not be used is refused with a reason") {
    EchoServer running;

    CHECK(refusal_to_listen({.listen = "0.0.0.0:0"}).code == Errc::forbidden);
    CHECK_THAT(refusal_to_listen({.listen = "[::]:0"}).message, Contains("loopback"));
    for (const auto* address : {"", "7400", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:80x"}) {
        CHECK(refusal_to_listen({.listen = address}).code == Errc::invalid_argument);
    }
    const auto taken = "localhost:" + std::to_string(running.address.port);
    CHECK_THAT(refusal_to_listen({.listen = taken}).message, Contains("in use"));
    CHECK(refusal_to_listen({.unix_socket = std::string(200, 'x')}).code == Errc::limit_exceeded);
}

TEST_CASE("a stale socket file is replaced and anything else is left alone") {
    TempDir folder;
    auto options = EchoServer::quiet();
    options.unix_socket = folder.file("socket");
    sockaddr_un name{.sun_family = AF_UNIX};
    options.unix_socket.copy(name.sun_path, sizeof name.sun_path - 1);
    const int abandoned = ::socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(::bind(abandoned, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0);
    ::close(abandoned);

    EchoServer server{options};
    CHECK_THAT(refusal_to_listen(options).message, Contains("another program is listening"));
    Socket socket{server.address, Transport::unix_socket};
    CHECK(http(socket, "GET", "/").status == 200);

    const auto notes = folder.write("notes", "keep me");
    CHECK_THAT(refusal_to_listen({.unix_socket = notes}).message, Contains("not a socket"));
    CHECK(std::filesystem::file_size(notes) == 7);
}

TEST_CASE("the limit on open files is raised as far as it can be") {
    rlimit limit{};
    REQUIRE(::getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max - 1;
    REQUIRE(::setrlimit(RLIMIT_NOFILE, &limit) == 0);

    server::raise_descriptor_limit();

    REQUIRE(::getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(limit.rlim_cur == limit.rlim_max);
}

}  // namespace
}  // namespace diorama::testing
