#include <openssl/ssl.h>

#include <catch2/catch.hpp>

#include "tests/integration/tls/vault.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

#define EACH_SCHEME GENERATE("https", "wss")

std::string why_not(const Result<Client>& client) {
    REQUIRE_FALSE(client);
    return client.error().to_string();
}

/// Sends the text with OpenSSL's own client, and returns all that comes back. Nothing if the handshake fails.
std::optional<std::string> over_tls(const Vault& vault, const std::string& text, int newest_version = TLS1_3_VERSION) {
    const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
    SSL_CTX_set_security_level(context.get(), 0);
    SSL_CTX_set_max_proto_version(context.get(), newest_version);
    const std::unique_ptr<BIO, void (*)(BIO*)> stream{BIO_new_ssl_connect(context.get()), BIO_free_all};
    BIO_set_conn_hostname(stream.get(), fmt::format("127.0.0.1:{}", vault.daemon->port()).c_str());
    if (BIO_do_handshake(stream.get()) != 1) return std::nullopt;
    REQUIRE(BIO_write(stream.get(), text.data(), static_cast<int>(text.size())) == std::ssize(text));

    std::string answer;
    std::array<char, 4096> part{};
    for (int count = 0; (count = BIO_read(stream.get(), part.data(), part.size())) > 0;)
        answer.append(part.data(), count);
    SSL* session = nullptr;
    BIO_get_ssl(stream.get(), &session);
    CHECK((SSL_get_shutdown(session) & SSL_RECEIVED_SHUTDOWN) != 0);
    SSL_set_quiet_shutdown(session, 1);
    return answer;
}

TEST_CASE_METHOD(Vault, "frames and WebSocket messages of any size travel over TLS beside plain ones") {
    start();
    CHECK(daemon->process().out() == fmt::format("listening on {}\n", url()));
    const auto server = url(EACH_SCHEME, GENERATE("127.0.0.1", "localhost"));
    auto writer = connect(server, ca_file).value();
    auto reader = connect(server, ca_file).value();
    auto plain = connect(url("http"), "").value();

    op::CreateMany crowd;
    for (int node = 0; node < 2000; ++node) crowd.names.push_back(fmt::format("{:x<2000}", node));
    REQUIRE(writer.apply({crowd}));
    for (int step = 0; step < 200; ++step) REQUIRE(writer.submit({op::Ensure{"/arm", {.z_order = step}}}));
    REQUIRE(writer.flush());

    REQUIRE(reader.sync());
    REQUIRE(plain.sync());
    const auto as_json = [](const Tree& tree) { return tree.to_json(); };
    CHECK(reader.read([](const Tree& tree) { return tree.size(); }) == 2001);
    CHECK((reader.read(as_json) == plain.read(as_json)));
}

TEST_CASE_METHOD(Vault, "HTTP is served over TLS 1.2 and 1.3 and over nothing older") {
    start();
    const auto request = http_request_text("GET", "/healthz", {}, {{"connection", "close"}});

    CHECK_THAT(over_tls(*this, request).value(), Catch::StartsWith("HTTP/1.1 200"));
    CHECK_THAT(over_tls(*this, request, TLS1_2_VERSION).value(), Catch::StartsWith("HTTP/1.1 200"));
    CHECK_FALSE(over_tls(*this, request, TLS1_1_VERSION));
}

TEST_CASE_METHOD(Vault, "the certificate's names are allowed as hosts") {
    install(authority.issue({.names = "DNS:scenes.example,DNS:*.labs.example"}));
    start();
    const auto answer_for = [&](const char* host) {
        return over_tls(*this, http_request_text("GET", "/healthz", {}, {{"host", host}, {"connection", "close"}}))
            .value();
    };

    CHECK_THAT(answer_for("scenes.example:7400"), Catch::StartsWith("HTTP/1.1 200"));
    CHECK_THAT(answer_for("east.labs.example"), Catch::StartsWith("HTTP/1.1 200"));
    CHECK_THAT(answer_for("other.example"), Contains("--allow-host"));
}

TEST_CASE_METHOD(Vault, "the CLI verifies the server for frames and for HTTP alike") {
    start();
    const auto cli = [&](Arguments words) {
        words.insert(words.begin(), {"--server", url()});
        return run(program_path("diorama"), words);
    };
    REQUIRE(cli({"--ca-file", ca_file, "create", "lab", "/arm"}).status == 0);

    for (const auto* command : {"dump", "history"}) {
        CAPTURE(command);
        CHECK(cli({"--ca-file", ca_file, command, "lab"}).status == 0);
        const auto doubting = cli({command, "lab"});
        CHECK(doubting.status == 3);
        CHECK_THAT(doubting.err, Contains("not trusted") && Contains("--ca-file"));
    }
}

TEST_CASE_METHOD(Vault, "a client refuses a certificate that it cannot trust") {
    const auto* scheme = EACH_SCHEME;

    SECTION("from an unknown issuer") {
        start();
        const auto other = folder.write("other.pem", Identity::root().certificate_pem());
        CHECK_THAT(why_not(connect(url(scheme), other)), Contains("not trusted"));
        CHECK_THAT(why_not(connect(url(scheme), "")), Contains("not trusted"));
    }
    SECTION("for another name or address") {
        install(authority.issue({.names = "DNS:scenes.example,IP:127.0.0.2"}));
        start();
        CHECK_THAT(why_not(connect(url(scheme, "localhost"), ca_file)), Contains("another name"));
        CHECK_THAT(why_not(connect(url(scheme, "127.0.0.1"), ca_file)), Contains("another name"));
    }
    SECTION("that has expired") {
        install(authority.issue({.lifetime = std::chrono::days{-1}}));
        start();
        CHECK(logged("expired on"));
        CHECK_THAT(why_not(connect(url(scheme), ca_file)), Contains("has expired"));
    }
    CHECK(daemon->get("/v1/scenes/lab/nodes").error_code() == "not_found");
}

TEST_CASE_METHOD(Vault, "the issuers in the certificate's file are sent with it") {
    const auto branch = authority.issue({.names = ""});
    const auto leaf = branch.issue();
    install(leaf);
    replace(cert_file, leaf.certificate_pem() + branch.certificate_pem());
    start();

    CHECK(connect(url(), ca_file));
}

TEST_CASE_METHOD(Vault, "a mistake about TLS is named") {
    SECTION("a missing CA file") {
        start();
        CHECK_THAT(why_not(connect(url(), folder.file("absent.pem"))), Contains("absent.pem"));
    }
    SECTION("a server that has none") {
        daemon.emplace();
        CHECK_THAT(why_not(connect(url(EACH_SCHEME), ca_file)), Contains("does not speak TLS"));
    }
}

TEST_CASE_METHOD(Vault, "the daemon does not start with a pair that it cannot use") {
    const auto refusal = [](Arguments flags) {
        flags.insert(flags.end(), {"--listen", "127.0.0.1:0", "--in-memory", "--no-render"});
        const auto finished = run(program_path("dioramad"), flags);
        CHECK(finished.status == 1);
        return finished.err;
    };
    const auto with_key = [&](const std::string& file) {
        return refusal({"--tls-cert", cert_file, "--tls-key", file});
    };

    CHECK_THAT(refusal({"--tls-cert", cert_file}), Contains("--tls-key"));
    CHECK_THAT(refusal({"--plain-text", "nowhere"}), Contains("--tls-cert"));
    CHECK_THAT(refusal({"--tls-cert", key_file, "--tls-key", key_file}), Contains("not a usable PEM certificate"));
    CHECK_THAT(with_key(folder.file("absent.pem")), Contains("cannot read"));
    CHECK_THAT(with_key(folder.write("other.pem", authority.key_pem())), Contains("not that of the certificate"));
    CHECK_THAT(with_key(folder.write("locked.pem", own.key_pem("secret"))), Contains("without a password"));
}

TEST_CASE_METHOD(Vault, "a new pair serves new connections and leaves the old ones alone") {
    start();
    auto earlier = connect(url(), ca_file).value();
    const auto successor = Identity::root();
    const auto successor_file = folder.write("successor.pem", successor.certificate_pem());

    install(successor.issue());
    REQUIRE(logged("reloaded the certificate"));

    CHECK(connect(url(), successor_file));
    CHECK_THAT(why_not(connect(url(), ca_file)), Contains("not trusted"));
    CHECK(earlier.apply({op::Ensure{"/arm"}}));
}

TEST_CASE_METHOD(Vault, "SIGHUP reloads the pair even if its files look the same") {
    start().process().signal(SIGHUP);

    CHECK(logged("reloaded the certificate"));
    CHECK(connect(url(), ca_file));
}

TEST_CASE_METHOD(Vault, "a bad new pair is logged and the old one stays") {
    start();
    const auto is_refused_as = [&](std::string_view cause) {
        daemon->process().signal(SIGHUP);
        return logged(cause) && logged("keeping the old certificate") && connect(url(), ca_file);
    };

    replace(key_file, authority.key_pem());
    CHECK(is_refused_as("not that of the certificate"));
    replace(cert_file, own.certificate_pem() + authority.certificate_pem().substr(0, 100));
    CHECK(is_refused_as("not a usable PEM certificate"));
    install(authority.issue({.lifetime = std::chrono::days{-1}}));
    CHECK(is_refused_as("expired on"));
    std::filesystem::remove(cert_file);
    CHECK(is_refused_as("cannot read"));
}

TEST_CASE_METHOD(Vault, "where plain text is not allowed its sender is told to use TLS") {
    start({"--plain-text", "nowhere"});

    CHECK_THAT(why_not(connect(url(GENERATE("http", "ws")), "")), Contains("forbidden") && Contains("needs TLS"));
    CHECK(daemon->get("/healthz").status == 403);
    CHECK(connect(url(), ca_file));
    CHECK(connect("unix:" + daemon->address().unix_socket, ""));
}

TEST_CASE_METHOD(Vault, "a client reconnects over TLS after a restart") {
    start();
    auto client = connect(url(EACH_SCHEME), ca_file).value();
    REQUIRE(client.apply({op::Ensure{"/before"}}));

    daemon->restart();

    REQUIRE(client.apply({op::Ensure{"/after"}}));
    CHECK(client.read([](const Tree& tree) { return tree.size(); }) == 2);
}

}  // namespace
}  // namespace diorama::testing
