// Locks, presence and undo, as HTTP shows them to the users that tokens vouch for.
#include "tests/integration/auth/keep.hpp"

namespace diorama::testing {
namespace {

TEST_CASE_METHOD(Keep, "HTTP lists participants and locks and lets an admin break one") {
    const auto ed = mint("ed", "editor");
    auto eve = join(mint("eve", "editor"));
    apply(ed, R"([{"op": "set", "node": "eye", "visible": false}])");
    eve.send(protocol::SetPresence{Presence{.name = "Eve", .data = {R"({"tool":"move"})"}}});
    eve.send(protocol::TakeLock{1, "stand"});
    const auto connection = raw(eve.expect<protocol::LockTaken>().lock.connection);

    CHECK(must(ed, "GET", lab + "/participants")["participants"] ==
          Json::array({{{"connection", connection},
                        {"user", "eve"},
                        {"presence", {{"name", "Eve"}, {"selection", Json::array()}, {"data", {{"tool", "move"}}}}}}}));
    const auto lock = must(ed, "GET", lab + "/locks")["locks"][0];
    CHECK(lock["node"] == node_id("stand"));
    CHECK(lock["seconds_left"] > 0);

    constexpr auto edit = R"([{"op": "destroy", "node": "eye"}])";
    for (const auto& refused :
         {ask(ed, "POST", lab + "/commands", edit), ask(ed, "POST", lab + "/restore", R"({"revision": 1})"),
          ask(ed, "POST", lab + "/import?parent=eye",
              R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{}]})")}) {
        CHECK(refused.status == 423);
        CHECK(refused.json()["error"]["obstacle"]["user"] == "eve");
    }
    CHECK(ask(mint("carl", "admin", "lab", "vault"), "DELETE", lab + "/locks/" + lock["node"].dump()).status == 404);
    CHECK(must(admin, "DELETE", lab + "/locks/stand")["broken"]["user"] == "eve");
    apply(ed, edit);
    CHECK_FALSE(ask(ed, "POST", lab + "/commands", edit).json()["error"].contains("obstacle"));
}

TEST_CASE_METHOD(Keep, "an HTTP gesture is one step and its undo reports what it left alone") {
    const auto ed = mint("ed", "editor");
    const auto before = must(ed, "GET", lab)["revision"];
    for (const auto* node : {"eye", "vault", "eye"}) {
        must(ed, "POST", lab + "/commands?gesture=5",
             Json::array({{{"op", "translate"}, {"node", node}, {"by", {1, 0, 0}}}}).dump());
    }
    apply(mint("eve", "editor"), R"([{"op": "set", "node": "vault", "position": [7, 7, 7]}])");

    const auto stale = ask(ed, "POST", lab + "/commands",
                           Json::array({{{"op", "expect"}, {"node", "vault"}, {"unchanged_since", before}}}).dump());
    CHECK(stale.status == 409);
    CHECK(stale.json()["error"]["obstacle"]["value"] == Json{7, 7, 7});

    const auto skipped = apply(ed, R"([{"op": "undo"}])")["skipped"];
    REQUIRE(skipped.size() == 1);
    CHECK(skipped[0]["user"] == "eve");
    CHECK(must(ed, "GET", lab + "/nodes/eye")["position"] == Json{0, 0, 5});
}

}  // namespace
}  // namespace diorama::testing
