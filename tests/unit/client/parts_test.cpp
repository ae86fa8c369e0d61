#include <catch2/catch.hpp>

#include "client/cpp/batch_builder.hpp"
#include "client/cpp/transport/address.hpp"
#include "client/cpp/transport/frame_splitter.hpp"
#include "client/cpp/transport/http.hpp"
#include "client/cpp/transport/rotation.hpp"

namespace diorama::client {
namespace {

using Kind = Address::Kind;

TEST_CASE("each spelling of a server's address is understood") {
    CHECK(parse_address("http://127.0.0.1:81/").value() == Address{Kind::tcp, "127.0.0.1", 81});
    CHECK(parse_address("tcp://localhost:65535").value() == Address{Kind::tcp, "localhost", 65535});
    CHECK(parse_address("localhost").value() == Address{Kind::tcp, "localhost", 7400});
    CHECK(parse_address("ws://[::1]:9/v1/ws").value() == Address{Kind::websocket, "::1", 9});
    CHECK(parse_address("[::1]:9").value().http_host() == "[::1]:9");
    CHECK(parse_address("unix:run/d.sock").value() == Address{Kind::unix_socket, "run/d.sock"});
    CHECK(parse_address("unix:///run/d.sock").value().host == "/run/d.sock");
}

TEST_CASE("a URL with no port has its scheme's own") {
    for (const char* url : {"http://scenes", "ws://scenes"}) CHECK(parse_address(url).value().port == 80);
    for (const char* url : {"https://scenes", "wss://scenes"}) CHECK(parse_address(url).value().port == 443);
    CHECK(parse_address("tcp://scenes").value().port == 7400);
}

TEST_CASE("a list of addresses may have blanks and empty places") {
    CHECK(parse_addresses(",a:1, ws://b:2 ,,\r\n").value() ==
          std::vector<Address>{{Kind::tcp, "a", 1}, {Kind::websocket, "b", 2}});
    for (const char* list : {"", " , ", ","}) CHECK(parse_addresses(list).error().code == Errc::invalid_argument);
    CHECK_THAT(parse_addresses("a:1,b:x").error().message, Catch::Contains(R"("b:x" is not a server address)"));
}

TEST_CASE("addresses take turns and a silent one is passed over for a while") {
    using std::chrono::seconds;
    AddressRotation addresses{parse_addresses("a,b,c").value()};
    Instant now{};
    const auto next = [&](std::size_t count) {
        std::string tried;
        for (std::size_t turn = 0; turn < count; ++turn) {
            addresses.advance(now);
            tried += addresses.current().host + std::to_string(addresses.patience().value_or(seconds{}).count());
        }
        return tried;
    };
    CHECK(next(4) == "a3b3c3a3");
    addresses.note_silence(now);
    CHECK(next(4) == "b3c3b3c3");
    now += AddressRotation::passed_over_time;
    CHECK(next(3) == "a6b3c3");
    now += seconds{60};
    for (const char* expected : {"a3", "b3", "c3", "a6", "b6", "c6", "a12"}) {
        CHECK(next(1) == expected);
        addresses.note_silence(now);
    }
    CHECK_FALSE(AddressRotation{parse_addresses("a").value()}.patience().has_value());
}

TEST_CASE("staying gives an address one more turn") {
    AddressRotation addresses{parse_addresses("a,b").value()};
    addresses.advance({});
    addresses.stay();
    for (const char* expected : {"a", "b", "a"}) {
        addresses.advance({});
        CHECK(addresses.current().host == expected);
    }
}

TEST_CASE("a bad address is refused with its fault") {
    const auto [url, fault] = GENERATE(table<std::string, std::string>({{"", "host"},
                                                                        {"ftp://localhost", "scheme"},
                                                                        {"localhost:0", "port"},
                                                                        {"localhost:65536", "port"},
                                                                        {"localhost:", "port"},
                                                                        {"[::1", "host"},
                                                                        {"local\r\nhost", "host"},
                                                                        {"http://localhost/v1", "path"},
                                                                        {"unix:", "no path"},
                                                                        {"unix:" + std::string(200, 'x'), "long"}}));
    const auto address = parse_address(url);
    REQUIRE_FALSE(address);
    CHECK_THAT(address.error().message, Catch::Contains(fault));
}

TEST_CASE("a user's text stays one step of a URL") { CHECK(url_encoded("a/b c?\r\né") == "a%2Fb%20c%3F%0D%0A%C3%A9"); }

TEST_CASE("frames are found however the bytes are cut") {
    const std::vector<std::uint8_t> stream{2, 0, 0, 0, 7, 7, 0, 0, 0, 0, 1, 0, 0, 0, 9};
    const std::size_t piece = GENERATE(1, 3, 5, 15);
    FrameSplitter splitter;
    std::vector<std::size_t> sizes;
    for (std::size_t at = 0; at < stream.size(); at += piece) {
        splitter.append(std::span{stream}.subspan(at, piece));
        for (auto frame = splitter.next().value(); !frame.empty(); frame = splitter.next().value()) {
            sizes.push_back(frame.size());
        }
    }
    CHECK(sizes == std::vector<std::size_t>{6, 4, 5});
}

TEST_CASE("a web server's answer is not taken for a frame") {
    FrameSplitter splitter;
    splitter.append(std::vector<std::uint8_t>{'H', 'T', 'T', 'P'});
    CHECK_THAT(splitter.next().error().message, Catch::Contains("not a Diorama server"));
}

TEST_CASE("a replayed delta is cut into several batches only when one cannot hold it") {
    const auto batches_of = [](std::size_t mebibytes) {
        BatchBuilder builder;
        builder.set_pose(NodeId{1}, {});
        for (; mebibytes > 0; --mebibytes) builder.add(op::Set{}, limits::mebibyte);
        return std::move(builder).finish();
    };
    CHECK(batches_of(90).size() == 1);
    const auto cut = batches_of(130);
    REQUIRE(cut.size() == 2);
    CHECK(cut[0].size() + cut[1].size() == 131);
}

}  // namespace
}  // namespace diorama::client
