// When a daemon needs tokens, and how its operator comes by the first.
#include <filesystem>
#include <fstream>

#include "tests/integration/auth/keep.hpp"

namespace diorama::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

int status_for(const Address& address, const std::string& token) {
    return http(address, "GET", "/v1/scenes", {}, {{"authorization", token.empty() ? "" : "Bearer " + token}}).status;
}

TEST_CASE("the first start beyond loopback writes an admin token and later starts keep it") {
    const TempDir folder;
    const auto file = folder.file("data/admin-token");
    std::string token;
    for (const bool first : {true, false}) {
        Process daemon{program_path("dioramad"), {"--listen", "0.0.0.0:0", "--data", folder.file("data")}};
        const auto ready = daemon.read_line().value_or("");
        REQUIRE_THAT(ready, Catch::StartsWith("listening on http://"));
        const Address address{static_cast<std::uint16_t>(std::stoi(ready.substr(ready.rfind(':') + 1)))};
        REQUIRE(fs::exists(file) == first);
        if (first) {
            CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
            token = read_token(file);
            fs::remove(file);
        }
        CHECK(status_for(address, "") == 401);
        CHECK(status_for(address, token) == 200);
        daemon.signal(SIGTERM);
        REQUIRE(daemon.wait() == 0);
        CHECK_FALSE(daemon.read_line());
        CHECK(daemon.out() == ready + '\n');
        CHECK((daemon.err().find("wrote an admin token") != std::string::npos) == first);
        CHECK_THAT(daemon.err(), !Contains(token));
    }
}

TEST_CASE("nothing lets a daemon listen beyond loopback with no tokens") {
    const auto refused = run(program_path("dioramad"), {"--listen", "0.0.0.0:0", "--in-memory", "--no-auth"});
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, Contains("tokens are needed"));
    CHECK(run(program_path("dioramad"), {"--in-memory", "--auth", "--no-auth"}).status == 2);
}

TEST_CASE("a daemon on loopback needs tokens only once it has some") {
    Daemon daemon;
    CHECK(status_for(daemon.address(), "ignored") == 200);
    CHECK(daemon.get("/v1/me").json()["role"] == "admin");
    CHECK_THAT(daemon.post("/v1/tokens", R"({"user": "a", "role": "viewer"})").body, Contains("--auth"));
    CHECK_FALSE(fs::exists(daemon.data_dir() + "/admin-token"));

    const auto status_with = [&](Arguments flags) {
        daemon.stop();
        daemon.start(std::move(flags));
        Socket local{daemon.address(), Transport::unix_socket};
        CHECK(http(local, "GET", "/v1/scenes").status == status_for(daemon.address(), ""));
        return status_for(daemon.address(), "");
    };
    CHECK(status_with({"--auth"}) == 401);
    CHECK(status_with({"--no-auth"}) == 200);
    CHECK(status_with({}) == 401);
    CHECK(status_for(daemon.address(), read_token(daemon.data_dir() + "/admin-token")) == 200);
}

TEST_CASE("a daemon in memory makes a new admin token at each start and overwrites nothing else") {
    const TempDir folder;
    const Arguments flags{"--in-memory", "--auth", "--admin-token-file", folder.file("token")};
    Daemon daemon{flags};
    const auto first = read_token(folder.file("token"));
    daemon.restart();
    CHECK(status_for(daemon.address(), first) == 401);
    CHECK(status_for(daemon.address(), read_token(folder.file("token"))) == 200);

    std::ofstream{folder.file("token")} << "my notes";
    const auto refused = run(program_path("dioramad"), flags);
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, Contains("already exists") && Contains("--admin-token-file"));
    CHECK(read_file(folder.file("token")) == "my notes");
}

TEST_CASE_METHOD(Keep, "an operator who lost the admin token makes another from the data folder") {
    const auto rescue = [](const std::string& folder) {
        return run(program_path("dioramad"), {"admin-token", "--data", folder});
    };
    CHECK_THAT(rescue(daemon.data_dir()).err, Contains("another daemon"));
    CHECK_THAT(rescue(daemon.data_dir() + "-typo").err, Contains("holds no store"));
    daemon.stop();
    const auto rescued = rescue(daemon.data_dir());
    REQUIRE(rescued.status == 0);
    const auto token = rescued.out.substr(0, rescued.out.size() - 1);
    CHECK_THAT(rescued.err, !Contains(token));
    daemon.start();
    must(token, "DELETE", "/v1/tokens/" + id_of(admin));
    CHECK(ask(admin, "GET", lab).status == 401);
}

TEST_CASE("the daemon's tick rate is that of every new scene that names none") {
    const Daemon daemon{{"--tick-rate", "25"}};
    RawPeer peer{daemon.address()};
    CHECK(peer.hello({.scene = "greeted", .create = SceneSettings{}}).settings.tick_rate == 25);
    peer.send(protocol::CreateScene{1, {"asked"}});
    peer.expect<protocol::Scenes>();
    daemon.create_scene("put");
    REQUIRE(daemon.cli({"scenes", "create", "named"}).err.empty());
    REQUIRE(daemon.cli({"create", "implied", "/node"}).status == 0);
    const auto listing = daemon.get("/v1/scenes").json();
    REQUIRE(listing["scenes"].size() == 5);
    for (const auto& scene : listing["scenes"]) CHECK(scene["tick_rate"] == 25);
    CHECK(daemon.put("/v1/scenes/own", R"({"tick_rate": 60})").json()["tick_rate"] == 60);
}

}  // namespace
}  // namespace diorama::testing
