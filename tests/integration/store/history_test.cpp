#include <catch2/catch.hpp>
#include <diorama/client.hpp>

#include "tests/integration/store/scenes.hpp"

namespace diorama::testing {
namespace {

/// A scene at revision 3.
struct Past {
    Past() {
        daemon.create_scene("lab");
        post("/commands?user=ann",
             R"([{"op": "create", "name": "arm"}, {"op": "create", "name": "hand", "parent": "arm"},
            {"op": "attach", "node": "hand", "entity": {"type": "sprite"}},
            {"op": "run_action", "node": "hand", "action": {"type": "move_by", "duration": 2, "value": [2, 0, 0]}}])");
        first = nodes_of(daemon, "lab");
        post("/commands?user=bob", R"([{"op": "set", "node": "arm", "position": [1, 0, 0], "visible": false}])");
        post("/commands", R"([{"op": "destroy", "node": "hand"}, {"op": "create", "name": "lamp"}])");
    }

    // NOLINTBEGIN(modernize-use-nodiscard): often called for the effect alone
    Json call(const char* method, const std::string& route, std::string_view body = {}) const {
        return body_of(daemon.request(method, "/v1/scenes/lab" + route, body));
    }
    Json get(const std::string& route) const { return call("GET", route); }
    Json post(const std::string& route, std::string_view body) const { return call("POST", route, body); }
    // NOLINTEND(modernize-use-nodiscard)

    Daemon daemon;
    Json first;
};

}  // namespace

TEST_CASE_METHOD(Past, "GET history lists who changed what and when in pages") {
    const auto page = get("/history?before=3&limit=1");
    CHECK(page["more"] == true);
    REQUIRE(page["entries"].size() == 1);
    auto entry = page["entries"][0];
    CHECK_THAT(entry["time"].get<std::string>(), Catch::Matches(R"(2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z)"));
    entry.erase("time");
    CHECK(entry == Json::parse(R"({"revision": 2, "author": "bob", "kind": "batch", "summary": "set",
                                   "node_count": 1, "nodes": [1], "fields": ["position", "visible"]})"));
    CHECK(get("/history")["entries"].size() == 3);
    CHECK(get("/history")["more"] == false);
}

TEST_CASE_METHOD(Past, "a revision or a version reads as GET nodes did then and also after a restart") {
    CHECK(call("PUT", "/versions/caf%C3%A9%20one", R"({"revision": 1})")["name"] == "café one");
    CHECK(call("PUT", "/versions/now")["revision"] == 3);
    daemon.restart();
    CHECK(get("/revisions/1/nodes") == Json{{"revision", 1}, {"nodes", first}});
    CHECK(get("/revisions/caf%C3%A9%20one/nodes")["nodes"] == first);
    CHECK(daemon.metric("diorama_scenes_loaded") == 0);
    CHECK(get("/revisions/now/nodes") == get("/nodes"));

    CHECK(get("/versions")["versions"].size() == 2);
    call("DELETE", "/versions/now");
    CHECK(get("/versions")["versions"].size() == 1);
}

TEST_CASE_METHOD(Past, "the present can be named and read while no record holds it yet") {
    const auto revision = post("/commands?transient=true", R"([{"op": "set", "node": "arm", "scale": [2, 2, 2]}])");
    SECTION("named") { CHECK(call("PUT", "/versions/now")["revision"] == revision["revision"]); }
    SECTION("read") { CHECK(get("/revisions/" + revision["revision"].dump() + "/nodes") == get("/nodes")); }
}

TEST_CASE_METHOD(Past, "a diff runs either way and by default to the present") {
    const auto forward = get("/diff?from=1");
    CHECK(forward == get("/diff?from=1&to=3"));
    CHECK(forward["created"] == Json::array({named(nodes_of(daemon, "lab"), "lamp")}));
    CHECK(forward["destroyed"] == Json::array({named(first, "hand")}));
    CHECK(forward["changed"] == Json::parse(R"([{"id": 1, "name": "arm",
        "before": {"position": [0, 0, 0], "visible": true}, "after": {"position": [1, 0, 0], "visible": false}}])"));
    CHECK(get("/diff?from=3&to=1")["created"] == forward["destroyed"]);
}

TEST_CASE_METHOD(Past, "a restore is a new revision that reaches replicas and survives a crash and can be undone") {
    const auto latest = nodes_of(daemon, "lab");
    auto viewer = Client::connect({.server = daemon.url(), .scene = "lab"}).value();
    CHECK(post("/restore?user=cy", R"({"revision": 1})")["revision"] == 4);
    REQUIRE(viewer.sync());
    CHECK(viewer.read([](const Tree& tree) { return Json::parse(tree.to_json())["nodes"]; }) == first);
    CHECK(get("/diff?from=1")["changed"].empty());

    daemon.kill();
    daemon.start();
    CHECK(nodes_of(daemon, "lab") == first);
    const auto entry = get("/history")["entries"][0];
    CHECK(entry["author"] == "cy");
    CHECK(entry["summary"] == "restore revision 1");
    step(daemon, "lab", 1);
    CHECK(named(nodes_of(daemon, "lab"), "hand")["position"][0] == 1);

    post("/restore", R"({"revision": "3"})");
    CHECK(nodes_of(daemon, "lab") == latest);
    CHECK(dioramad({"verify", "--data", daemon.data_dir()}).status == 0);
}

TEST_CASE_METHOD(Past, "a fork goes its own way and outlives the original") {
    const auto fork = post("/fork", "\xEF\xBB\xBF{\"name\": \"then\",\r\n\"revision\": 1}\r\n");
    CHECK(fork["name"] == "then");
    post("/fork", R"({"name": "now"})");
    CHECK(daemon.get("/v1/scenes/now/nodes").json() == get("/nodes"));
    call("DELETE", "");
    daemon.kill();
    daemon.start();

    CHECK(nodes_of(daemon, "then") == first);
    step(daemon, "then", 1);
    daemon.apply("then", R"([{"op": "create", "name": "foot"}])");
    CHECK(named(nodes_of(daemon, "then"), "hand")["position"][0] == 1);
    CHECK(body_of(daemon.get("/v1/scenes/then/revisions/1/nodes"))["nodes"] == first);
}

TEST_CASE_METHOD(Past, "a bad request about history is refused with its cause and changes nothing") {
    struct Case {
        const char* method;
        std::string route;
        std::string body;
        std::string code;
        std::string cause;
    };
    const std::vector<Case> cases{
        {"GET", "/history?limit=0", "", "invalid_argument", "limit"},
        {"GET", "/history?limit=10001", "", "limit_exceeded", "10000"},
        {"GET", "/history?before=soon", "", "invalid_argument", "before"},
        {"GET", "/revisions/9/nodes", "", "not_found", "the newest is 3"},
        {"GET", "/revisions/99999999999999999999/nodes", "", "invalid_argument", "neither"},
        {"GET", "/revisions/lunch/nodes", "", "not_found", "no version"},
        {"GET", "/diff", "", "invalid_argument", "from"},
        {"GET", "/diff?from=1&to=", "", "invalid_argument", "neither"},
        {"PUT", "/versions/12", "", "invalid_argument", "digits"},
        {"PUT", "/versions/v", R"({"revison": 1})", "invalid_argument", "revison"},
        {"DELETE", "/versions/v", "", "not_found", "no version"},
        {"POST", "/restore", "{}", "invalid_argument", "revision"},
        {"POST", "/restore", R"({"revision": -1})", "invalid_argument", "revision"},
        {"POST", "/restore", R"({"revision": 1)", "malformed", ""},
        {"POST", "/restore", std::string(8000, '[') + std::string(8000, ']'), "malformed", "object"},
        {"POST", "/restore", std::string(100'000, '['), "limit_exceeded", "bytes"},
        {"POST", "/fork", "", "invalid_argument", "name"},
        {"POST", "/fork", R"({"name": ""})", "invalid_argument", "name"},
        {"POST", "/fork", R"({"name": "lab"})", "conflict", "exists"},
        {"POST", "/fork", R"({"name": "new", "revision": 9})", "not_found", "9"},
    };
    for (const auto& bad : cases) {
        CAPTURE(bad.method, bad.route, bad.body.substr(0, 40));
        const auto answer = daemon.request(bad.method, "/v1/scenes/lab" + bad.route, bad.body);
        CHECK(answer.error_code() == bad.code);
        CHECK_THAT(answer.body, Catch::Contains(bad.cause));
    }
    CHECK(daemon.get("/v1/scenes/nowhere/history").status == 404);
    CHECK(get("/nodes")["revision"] == 3);
    CHECK(get("/versions")["versions"].empty());
    CHECK(body_of(daemon.get("/v1/scenes"))["scenes"].size() == 1);
}

}  // namespace diorama::testing
