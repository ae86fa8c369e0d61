#include <diorama/client_assets.hpp>
#include <fstream>

#include "tests/integration/relay/chain.hpp"

namespace diorama::testing {
namespace {

Headers bearer(const std::string& token) { return {{"authorization", "Bearer " + token}}; }

/// The scene has /room/desk, and /vault.
struct GuardedChain {
    GuardedChain() {
        std::ifstream{folder.file("token")} >> admin;
        ask("PUT", lab_path, R"({"clock": "manual"})");
        ask("POST", lab_path + "/commands",
            R"([{"op": "ensure", "path": "/room/desk"}, {"op": "create", "name": "vault"}])");
    }

    // NOLINTNEXTLINE(modernize-use-nodiscard): often called for the effect alone
    HttpAnswer ask(std::string_view method, const std::string& target, const std::string& body = {}) const {
        auto answer = owner.request(method, target, body, bearer(admin));
        INFO(answer.body);
        REQUIRE(answer.status / 100 == 2);
        return answer;
    }

    [[nodiscard]] nlohmann::json mint(nlohmann::json token) const {
        token["user"] = "guest";
        return ask("POST", "/v1/tokens", token.dump()).json();
    }

    TempDir folder;
    Fleet fleet{1, {"--auth", "--admin-token-file", folder.file("token"), "--no-render", "--lease", long_lease}};
    Daemon& owner = fleet[0];
    Daemon& relay = fleet.add({"--role", "relay"});
    std::string admin;
};

}  // namespace

TEST_CASE("a relay lets each token do what the owner would and no more") {
    const GuardedChain chain;
    chain.ask("PUT", "/v1/scenes/other", "{}");
    const auto refusal = [&](const std::string& token) {
        return Client::connect({.server = chain.relay.url(), .scene = "lab", .token = token}).error().code;
    };
    // A mirror that is already there must not let anyone in.
    const auto admin = join(chain.relay, {.token = chain.admin});
    const std::string elsewhere = chain.mint({{"role", "admin"}, {"scene", "other"}})["token"];
    CHECK(refusal("") == Errc::unauthorized);
    CHECK(refusal("dio_1_wrong") == Errc::unauthorized);
    CHECK(refusal(elsewhere) == Errc::forbidden);
    CHECK(chain.relay.get(lab_path + "/nodes").status == 401);
    CHECK(chain.relay.request("GET", lab_path + "/nodes", {}, bearer(elsewhere)).status == 403);

    auto viewer = join(chain.relay, {.token = chain.mint({{"role", "viewer"}, {"scene", "lab"}})["token"]});
    CHECK(viewer.apply({named("no")}).error().code == Errc::forbidden);
    CHECK(has_node(viewer, "vault"));
    CHECK(chain.ask("GET", lab_path).json()["clients"] == 2);

    auto editor =
        join(chain.relay, {.user = "liar", .token = chain.mint({{"role", "editor"}, {"scene", "lab"}})["token"]});
    const auto lease = editor.lock("vault").value();
    CHECK(chain.ask("GET", lab_path + "/locks").json()["locks"][0]["user"] == "guest");
    CHECK(editor.delete_scene("lab").error().code == Errc::forbidden);
}

TEST_CASE("a confined token at a relay sees and changes only its subtree") {
    const GuardedChain chain;
    const std::string token = chain.mint({{"role", "editor"}, {"scene", "lab"}, {"subtree", "room"}})["token"];
    auto confined = join(chain.relay, {.token = token});
    CHECK(names_in(confined) == Lines{"room", "desk"});
    CHECK(confined.set_view({"vault"}).error().code == Errc::not_found);
    CHECK(confined.apply({op::Destroy{"vault"}}).error().code == Errc::not_found);
    confined.apply({named("lamp")}).value();

    chain.ask("POST", lab_path + "/commands", R"([{"op": "reparent", "node": "desk", "parent": "vault"}])");
    confined.sync().value();
    CHECK(names_in(confined) == Lines{"room", "lamp"});
    const auto nodes = chain.relay.request("GET", lab_path + "/nodes", {}, bearer(token));
    CHECK_THAT(nodes.body, Catch::Contains("lamp") && !Catch::Contains("vault"));
}

TEST_CASE("revoking a token at the owner ends its connections at a relay") {
    const GuardedChain chain;
    for (const char* role : {"viewer", "editor"}) {
        const auto token = chain.mint({{"role", role}, {"scene", "lab"}});
        const auto client = join(chain.relay, {.token = token["token"]});
        chain.ask("DELETE", "/v1/tokens/" + token["id"].dump());
        REQUIRE(wait_until([&] { return client.status().state == ConnectionState::closed; }));
        CHECK(client.status().reason.value_or(Error{}).code == Errc::unauthorized);
        CHECK(chain.relay.request("GET", lab_path + "/nodes", {}, bearer(token["token"])).status == 401);
    }
}

TEST_CASE("a viewer at a relay can fetch the assets that its scene uses and no others") {
    const GuardedChain chain;
    auto viewer = join(chain.relay, {.token = chain.mint({{"role", "viewer"}, {"scene", "lab"}})["token"]});
    const auto add_triangle = [&](int size) -> std::string {
        const nlohmann::json triangle{{"positions", {{0, 0, 0}, {size, 0, 0}, {0, size, 0}}}};
        return chain.ask("POST", "/v1/assets/geometry", triangle.dump()).json()["id"];
    };
    const std::string used = add_triangle(1);
    const std::string unused = add_triangle(2);
    const std::string past = add_triangle(3);
    auto admin = join(chain.owner, {.token = chain.admin});
    admin.apply({op::Attach{"vault", {.data = Mesh{.geometry = past}}}}).value();
    admin.apply({op::Destroy{"vault"}, op::Attach{"desk", {.data = Mesh{.geometry = used}}}}).value();
    for (const std::string& allowed : {used, past}) CHECK(asset_id(download(viewer, allowed).value()) == allowed);
    CHECK(download(viewer, unused).error().code == Errc::not_found);

    const std::string token = chain.mint({{"role", "editor"}, {"scene", "lab"}, {"subtree", "room"}})["token"];
    auto confined = join(chain.relay, {.token = token});
    CHECK(download(confined, past).error().code == Errc::not_found);
    CHECK(asset_id(download(confined, used).value()) == used);
    const AssetId own = upload(confined, Geometry{.positions = {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}}}).value();
    confined.apply({named("mat"), op::Attach{"mat", {.data = Mesh{.geometry = own}}}}).value();
    CHECK(asset_id(download(viewer, own).value()) == own);
}

}  // namespace diorama::testing
