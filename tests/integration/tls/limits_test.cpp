#include <catch2/catch.hpp>
#include <diorama/limits.hpp>

#include "tests/integration/tls/vault.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::testing {
namespace {

/// A handshake record that claims 512 bytes, and has 7 of them.
const std::string start_of_a_client_hello{"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\x00", 12};

std::string batches(std::uint64_t count) {
    std::string frames;
    for (std::uint64_t sequence = 1; sequence <= count; ++sequence) {
        frames += bytes_of(protocol::Submit{.sequence = sequence, .commands = {op::Create{}}});
    }
    return frames;
}

TEST_CASE_METHOD(Vault, "a stalled handshake is dropped when its time is up") {
    start({"--handshake-timeout", "0.2"});
    Socket stalled{daemon->address()};
    stalled.write(start_of_a_client_hello.substr(0, GENERATE(0, 5, 12)));

    CHECK(stalled.read_to_end().empty());
}

TEST_CASE_METHOD(Vault, "stalled and broken handshakes hold up neither other clients nor a stop") {
    start({"--handshake-timeout", "3600"});
    std::vector<Socket> stalled;
    for (int count = 0; count < 50; ++count) stalled.emplace_back(daemon->address()).write(start_of_a_client_hello);
    Socket broken{daemon->address()};
    broken.write(start_of_a_client_hello + std::string(505, 'x'));
    broken.read_to_end();

    CHECK(connect(url(), ca_file).value().apply({op::Ensure{"/arm"}}));
    CHECK(daemon->stop() == 0);
}

TEST_CASE_METHOD(Vault, "a flooding client is held to its rate while a polite one is served") {
    constexpr int rate = 50;
    constexpr int polite_batches = 10;
    const auto flood = batches(2000);
    start({"--max-message-rate", std::to_string(rate)});
    auto polite = connect(url(), ca_file).value();
    const auto began = std::chrono::steady_clock::now();
    RawPeer flooder{daemon->address()};
    flooder.hello({.scene = "lab"});

    REQUIRE(flooder.socket().write_until_stalled(flood, Duration{0}) > flood.size() / 10);
    flooder.expect<protocol::Applied>();
    for (int batch = 0; batch < polite_batches; ++batch) REQUIRE(polite.apply({op::Ensure{"/arm"}}, Commit::applied));

    REQUIRE(polite.sync());
    const auto flooded = polite.read([](const Tree& tree) { return tree.size() - 1; });
    // A slow machine only loosens the bound.
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - began;
    CHECK(static_cast<double>(flooded) <= rate * (1 + passed.count()) + 1);
}

TEST_CASE_METHOD(Vault, "a client over its rate loses nothing") {
    start(GENERATE(Arguments{"--max-message-rate", "250"}, Arguments{"--max-byte-rate", "32KiB"}));
    daemon->create_scene("lab");
    RawPeer eager{daemon->address()};
    eager.hello({.scene = "lab"});

    eager.send_bytes(batches(300));

    for (std::uint64_t sequence = 1; sequence <= 300; ++sequence) {
        REQUIRE(eager.expect<protocol::Applied>().sequence == sequence);
    }
}

TEST_CASE_METHOD(Vault, "a message over a lowered limit is refused") {
    start({"--max-message-size", "64KiB"});
    daemon->create_scene("lab");
    const std::string large(limits::kibibyte * 65, ' ');
    RawPeer peer{daemon->address(), GENERATE(Transport::tcp, Transport::websocket)};
    peer.hello({.scene = "lab"});

    peer.send_bytes(size_prefixed(large));

    CHECK(peer.expect<protocol::Failure>().error.code == Errc::limit_exceeded);
    CHECK(daemon->post("/v1/scenes/lab/commands", "[]" + large).status == 413);
    CHECK(daemon->post("/v1/scenes/lab/commands", "[]").status == 200);
}

}  // namespace
}  // namespace diorama::testing
