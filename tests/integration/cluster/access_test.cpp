// Tokens and TLS across daemons.
#include <fmt/format.h>

#include <fstream>

#include "tests/integration/cluster/site.hpp"
#include "tests/integration/tls/authority.hpp"

namespace diorama::testing {
namespace {

HttpAnswer ask(const Daemon& daemon, const std::string& token, std::string_view method, std::string_view target,
               std::string_view body = {}) {
    return daemon.request(method, target, body, {{"authorization", "Bearer " + token}});
}

TEST_CASE("a token is made and checked and revoked through any daemon") {
    const TempDir folder;
    Fleet fleet{3, {"--no-render", "--lease", "600", "--auth", "--admin-token-file", folder.file("admin")}};
    std::string admin;
    std::ifstream{folder.file("admin")} >> admin;
    REQUIRE(ask(fleet[2], admin, "PUT", lab, "{}").status == 200);
    REQUIRE(ask(fleet[1], admin, "PUT", "/v1/scenes/vault", "{}").status == 200);
    const auto others = all_but(fleet, fleet.owner_of("lab"));
    const auto mint = [&](const char* user, const char* role) {
        const Json wanted{{"user", user}, {"role", role}, {"scene", "lab"}};
        return ask(*others[0], admin, "POST", "/v1/tokens", wanted.dump()).json();
    };
    const Json made = mint("ada", "editor");
    const std::string editor = made.at("token");
    const std::string viewer = mint("bob", "viewer").at("token");

    std::vector<Client> clients;
    for (const Daemon& daemon : fleet) {
        CHECK(is_ready(daemon));
        CHECK(daemon.get(lab).status == 401);
        CHECK(ask(daemon, viewer, "GET", lab).status == 200);
        CHECK(ask(daemon, viewer, "POST", lab + "/commands", "[]").status == 403);
        CHECK(ask(daemon, editor, "GET", "/v1/scenes/vault").status == 403);
        CHECK(Client::connect({.server = daemon.url(), .scene = "lab"}).error().code == Errc::unauthorized);
        CHECK(join(daemon.url(), {.token = viewer}).apply({named("no")}).error().code == Errc::forbidden);
        CHECK(join(daemon.url(), {.token = editor}).delete_scene("vault").error().code == Errc::forbidden);

        clients.push_back(join(daemon.url(), {.user = "eve", .token = editor}));
        clients.back().apply({named("yes")}).value();
        CHECK(ask(daemon, admin, "GET", lab + "/history").json().at("entries").at(0).at("author") == "ada");

        const HttpAnswer pretender =
            daemon.request("GET", lab, {}, {{"authorization", "Bearer " + viewer}, {"diorama-cluster-key", "guess"}});
        CHECK(pretender.status == 403);
    }

    REQUIRE(ask(*others[1], admin, "DELETE", "/v1/tokens/" + made.at("id").dump()).status == 200);
    for (const Daemon& daemon : fleet) CHECK(ask(daemon, editor, "GET", lab).status == 401);
    for (const Client& client : clients) {
        REQUIRE(wait_until([&] { return client.status().state == ConnectionState::closed; }));
        CHECK(client.status().reason.value().code == Errc::unauthorized);
    }
}

TEST_CASE("daemons speak TLS to each other and trust only the cluster's authority") {
    TempDir folder;
    const Identity authority = Identity::root();
    const Identity daemons = authority.issue();
    const std::string trusted = folder.write("ca.pem", authority.certificate_pem());
    Fleet fleet{0,
                {"--no-render", "--lease", "600", "--tls-cert", folder.write("cert.pem", daemons.certificate_pem()),
                 "--tls-key", folder.write("key.pem", daemons.key_pem())}};
    const Daemon& owner = fleet.add();
    owner.create_scene("lab");
    REQUIRE(members_of(owner).contains(fmt::format("https://127.0.0.1:{}", owner.port())));

    const Daemon& trusting = fleet.add({"--cluster-ca-file", trusted});
    CHECK(post_node(trusting, "arm").status == 200);
    CHECK(names_in(join(trusting.url())) == Lines{"arm"});

    // It keeps trying for a lease and five seconds.
    const std::string foreign = folder.write("other.pem", Identity::root().certificate_pem());
    const Daemon& wary = fleet.add({"--lease", "3", "--cluster-ca-file", foreign});
    const HttpAnswer refusal = wary.get(lab);
    CHECK(refusal.status == 503);
    CHECK_THAT(message_of(refusal), Catch::Contains("certificate"));
}

}  // namespace
}  // namespace diorama::testing
