// The HTTP routes of the real daemon.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tests/support/daemon.hpp"
#include "tests/support/frame_socket.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

/// A manual scene that holds /arm/hand.
struct Lab {
    Lab() {
        daemon.create_scene("lab");
        const auto answer = daemon.apply("lab", R"([
            {"op": "create", "name": "arm", "position": [1, 0, 0], "scale": [2, 2, 2]},
            {"op": "create", "name": "hand", "parent": "arm", "position": [0, 1, 0]}])");
        ids = answer.json()["created"];
    }

    [[nodiscard]] Json read(const std::string& route) const {
        const auto answer = daemon.get("/v1/scenes/lab" + route);
        INFO(answer.body);
        REQUIRE(answer.status == 200);
        return answer.json();
    }

    Daemon daemon;
    Json ids;
};

TEST_CASE("scenes are created and kept and listed and deleted") {
    Daemon daemon;

    const auto created = daemon.put("/v1/scenes/b", R"({"clock": "manual"})");
    CHECK(created.status == 200);
    CHECK(created.json()["created"] == true);
    const auto kept = daemon.put("/v1/scenes/b", R"({"clock": "realtime"})").json();
    CHECK(kept["created"] == false);
    CHECK(kept["clock"] == "manual");
    CHECK(daemon.put("/v1/scenes/a", "").json()["clock"] == "realtime");

    const auto scenes = daemon.get("/v1/scenes").json()["scenes"];
    REQUIRE(scenes.size() == 2);
    CHECK(scenes[0]["name"] == "a");

    daemon.apply("b", R"([{"op": "create"}])");
    CHECK(daemon.get("/v1/scenes/b").json()["nodes"] == 1);
    CHECK(daemon.request("DELETE", "/v1/scenes/b").status == 200);
    CHECK(daemon.request("DELETE", "/v1/scenes/b").error_code() == "not_found");
    CHECK(daemon.get("/v1/scenes/b/nodes").status == 404);
    daemon.create_scene("b");
    CHECK(daemon.get("/v1/scenes/b").json()["nodes"] == 0);
}

TEST_CASE("a scene with a bad name or bad settings is not created") {
    Daemon daemon;

    for (const auto* body : {R"({"clock": "sundial"})", R"({"tick_rate": -1})", R"({"clok": "manual"})"}) {
        CAPTURE(body);
        CHECK(daemon.put("/v1/scenes/a", body).error_code() == "invalid_argument");
    }
    CHECK(daemon.put("/v1/scenes/a", "{").error_code() == "malformed");
    for (const auto& name : {std::string{"a%0Ab"}, std::string{"%FF"}, std::string{"a%00"}, std::string(200, 'a')}) {
        CAPTURE(name);
        CHECK(daemon.put("/v1/scenes/" + name, "{}").status / 100 == 4);
    }
    CHECK(daemon.get("/v1/scenes").json()["scenes"].empty());
}

TEST_CASE_METHOD(Lab, "nodes are read all together or one by id or name or path") {
    const auto nodes = read("/nodes")["nodes"];
    REQUIRE(nodes.size() == 2);
    CHECK(nodes[1]["parent"] == ids[0]);
    CHECK(nodes[1]["world_position"] == Json{1, 2, 0});

    CHECK(read("/nodes/" + ids[1].dump()) == nodes[1]);
    CHECK(read("/nodes/hand") == nodes[1]);
    CHECK(read("/nodes/%2Farm%2Fhand") == nodes[1]);
    CHECK(daemon.get("/v1/scenes/lab/nodes/foot").error_code() == "not_found");

    Socket socket{daemon.address(), Transport::unix_socket};
    CHECK(http(socket, "GET", "/v1/scenes/lab/nodes").json()["nodes"] == nodes);
}

TEST_CASE_METHOD(Lab, "draw order and stats follow the scene") {
    daemon.apply("lab", R"([
        {"op": "set", "node": "hand", "z_order": -1},
        {"op": "create", "name": "hidden", "visible": false},
        {"op": "attach", "node": "arm", "entity": {"type": "mesh", "shape": "box"}},
        {"op": "attach", "node": "hand", "entity": {"type": "mesh", "shape": "sphere"}},
        {"op": "attach", "node": "hand", "entity": {"type": "light"}}])");

    CHECK(read("/draw-order")["nodes"] == Json{ids[1], ids[0]});
    CHECK(read("/stats")["nodes"] == 3);
    CHECK(read("/stats")["entities"] == Json{{"mesh", 2}, {"light", 1}});
}

TEST_CASE_METHOD(Lab, "a point converts between the spaces of two nodes") {
    CHECK(read("/convert?point=1,0,0&from=hand")["point"] == Json{3, 2, 0});
    CHECK(read("/convert?point=3,2,0&to=/arm/hand")["point"] == Json{1, 0, 0});
    CHECK(read("/convert?point=0,0,-0.5&from=hand&to=arm")["point"] == Json{0, 1, -0.5});

    for (const std::string point : {"", "1,2", "1,2,3,4", "1,2,nan", "1e99,0,0"}) {
        CHECK(daemon.get("/v1/scenes/lab/convert?point=" + point).error_code() == "invalid_argument");
    }
    daemon.apply("lab", R"([{"op": "set", "node": "arm", "scale": [0, 1, 1]}])");
    CHECK(daemon.get("/v1/scenes/lab/convert?point=0,0,0&to=hand").error_code() == "singular_transform");
}

TEST_CASE_METHOD(Lab, "a step advances a manual clock and no other") {
    daemon.apply("lab", R"([{"op": "run_action", "node": "arm",
                             "action": {"type": "move_by", "duration": 1, "value": [4, 0, 0]}}])");

    const auto stepped = daemon.post("/v1/scenes/lab/step", R"({"dt": 0.25, "ticks": 2})").json();

    CHECK(read("/nodes/arm")["position"] == Json{3, 0, 0});
    CHECK(read("")["revision"] == stepped["revision"]);
    CHECK(read("")["time"] == 0.5);
    CHECK(read("")["clock"] == "manual");
    CHECK(daemon.post("/v1/scenes/lab/step", R"({"dt": -1})").error_code() == "invalid_argument");
    daemon.create_scene("live", "{}");
    CHECK(daemon.post("/v1/scenes/live/step", "{}").error_code() == "conflict");
}

TEST_CASE_METHOD(Lab, "a refusal names its code and its command and changes nothing") {
    const auto [command, code, status] = GENERATE(table<std::string, std::string, int>({
        {R"({"op": "fly"})", "invalid_argument", 400},
        {R"({"op": "set", "node": "/arm", "position": [1, 2]})", "invalid_argument", 400},
        {R"({"op": "destroy", "node": "foot"})", "not_found", 404},
        {R"({"op": "destroy", "node": "hand"})", "ambiguous_name", 409},
        {R"({"op": "reparent", "node": "/arm", "parent": "/arm/hand"})", "cycle", 409},
        {R"({"op": "set_world", "node": "/arm/hand", "position": [0, 0, 0]})", "singular_transform", 409},
        {R"({"op": "create", "name": ")" + std::string(5000, 'x') + "\"}", "limit_exceeded", 413},
    }));
    const auto before = read("/nodes");

    const auto answer = daemon.post("/v1/scenes/lab/commands", R"([{"op": "create", "name": "hand"},
        {"op": "set", "node": "arm", "scale": [0, 0, 0]},)" + command +
                                                                   "]");

    CHECK(answer.status == status);
    CHECK(answer.error_code() == code);
    CHECK(answer.json()["error"]["command"] == 2);
    CHECK(read("/nodes") == before);
}

TEST_CASE_METHOD(Lab, "a request that is not a batch changes nothing") {
    const auto before = read("/nodes");
    const std::string route = "/v1/scenes/lab/commands";

    for (const auto* body : {"", "[", "7", R"({"op": "create"})", R"([{"op": "create"}] x)", "[\xff]"}) {
        CAPTURE(body);
        CHECK(daemon.post(route, body).error_code() == "malformed");
    }
    CHECK(daemon.post(route, std::string(200'000, '[') + std::string(200'000, ']')).status / 100 == 4);
    CHECK(daemon.request("POST", route, "[]", {{"content-type", "text/plain"}}).status == 415);
    CHECK(daemon.request("POST", route, "", {{"content-length", "999999999999"}}).error_code() == "limit_exceeded");
    CHECK(daemon.post(route + "?transeint=true", "[]").error_code() == "invalid_argument");
    CHECK(daemon.post(route + "?user=%FF", "[]").error_code() == "invalid_argument");
    CHECK(daemon.get(route).header("allow") == "POST");
    CHECK(daemon.post("/v1/scenes/nowhere/commands", "[]").error_code() == "not_found");
    CHECK(daemon.get("/v2").error_code() == "not_found");

    CHECK(read("/nodes") == before);
}

TEST_CASE_METHOD(Lab, "a batch may name its user or be transient") {
    const std::string route = "/v1/scenes/lab/commands";
    const auto* move = R"([{"op": "set", "node": "arm", "position": [5, 0, 0]}])";

    CHECK(daemon.post(route + "?user=Ada+L", "\xEF\xBB\xBF[\r\n{\"op\": \"create\"}\r\n]\r\n").status == 200);
    CHECK_THAT(read("/history").dump(), Contains("\"Ada L\""));

    CHECK(daemon.post(route + "?transient=true", move).status == 200);
    CHECK(read("/nodes/arm")["position"] == Json{5, 0, 0});
    CHECK(daemon.post(route + "?transient=true", R"([{"op": "create"}])").error_code() == "invalid_argument");
}

TEST_CASE("a foreign host or origin is forbidden on HTTP and WebSocket alike") {
    Daemon daemon;
    const auto [name, value, flag] = GENERATE(table<std::string, std::string, std::string>({
        {"host", "other.example", "--allow-host"},
        {"origin", "http://other.example", "--allow-origin"},
        {"origin", "http://127.0.0.1:1", "--allow-origin"},
    }));
    auto handshake = websocket_headers();
    handshake[name] = value;

    for (const auto& answer : {daemon.request("PUT", "/v1/scenes/a", "{}", {{name, value}}),
                               daemon.request("OPTIONS", "/v1/scenes/a", "", {{name, value}}),
                               daemon.request("GET", "/v1/ws", "", handshake)}) {
        CHECK(answer.status == 403);
        CHECK(answer.error_code() == "forbidden");
        CHECK_THAT(answer.body, Contains(flag));
        CHECK(answer.header("access-control-allow-origin").empty());
    }
    CHECK(daemon.request("GET", "/v1/scenes", "", {{"origin", daemon.url()}}).json()["scenes"].empty());
}

TEST_CASE("an allowed origin gets CORS headers and an allowed host gets in") {
    const std::string origin = "http://localhost:3000";
    Daemon daemon{{"--allow-origin", origin, "--allow-host", "scenes.example"}};
    auto handshake = websocket_headers();
    handshake["origin"] = origin;

    const auto preflight = daemon.request("OPTIONS", "/v1/scenes/a", "", {{"origin", origin}});
    CHECK(preflight.status == 204);
    CHECK_THAT(preflight.header("access-control-allow-methods"), Contains("PUT"));
    CHECK_THAT(preflight.header("access-control-allow-headers"), Contains("Content-Type"));
    for (const auto* target : {"/healthz", "/nowhere"}) {
        CHECK(daemon.request("GET", target, "", {{"origin", origin}}).header("access-control-allow-origin") == origin);
    }
    CHECK(daemon.request("GET", "/v1/ws", "", handshake).status == 101);
    CHECK(daemon.request("GET", "/healthz", "", {{"host", "scenes.example:8080"}}).status == 200);
}

TEST_CASE_METHOD(Lab, "the index and health and metrics describe the daemon") {
    CHECK(daemon.request("HEAD", "/healthz").status == 200);
    CHECK_THAT(daemon.get("/v1").json()["routes"].dump(), Contains("POST /v1/scenes/{scene}/commands"));

    daemon.post("/v1/scenes/lab/step", "{}");
    CHECK(daemon.metric("diorama_batches_applied_total") == 1);
    CHECK(daemon.metric("diorama_scenes") == 1);
    CHECK(wait_until([&] { return daemon.metric(R"(diorama_scene_nodes{scene="lab"})") == 2; }));
    CHECK(daemon.metric("diorama_commit_seconds_count") > 0);

    std::set<std::string> described;
    std::istringstream lines{daemon.get("/metrics").body};
    std::string family;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("# HELP ")) {
            family = line.substr(7, line.find(' ', 7) - 7);
            CHECK(described.insert(family).second);
            REQUIRE(std::getline(lines, line));
            CHECK_THAT(line, Catch::StartsWith("# TYPE " + family + " "));
        } else {
            CHECK_THAT(line, Catch::Matches(family + R"((_bucket|_sum|_count)?(\{.*\})? [-+.e0-9]+)"));
        }
    }
}

TEST_CASE("a JSON batch of 100000 commands builds a chain that deep") {
    constexpr int depth = 100'000;
    Daemon daemon;
    daemon.create_scene("deep");
    std::string batch = R"([{"op":"create","name":"n1","position":[1,0,0]})";
    for (int at = 2; at <= depth; ++at) {
        batch += fmt::format(R"(,{{"op":"create","name":"n{}","parent":"n{}","position":[1,0,0]}})", at, at - 1);
    }

    CHECK(daemon.apply("deep", batch + "]").json()["created"].size() == depth);
    daemon.restart();

    CHECK(daemon.get("/v1/scenes/deep/nodes/n100000").json()["world_position"] == Json{depth, 0, 0});
    CHECK(daemon.get("/v1/scenes/deep/draw-order").json()["nodes"].size() == depth);
    CHECK(daemon.get("/v1/scenes/deep/nodes").body.find("\"n100000\"") != std::string::npos);
    CHECK(daemon.post("/v1/scenes/deep/commands", R"([{"op":"reparent","node":"n1","parent":"n100000"}])").status ==
          409);
    daemon.apply("deep", R"([{"op": "destroy", "node": "n1"}])");
    CHECK(daemon.get("/v1/scenes/deep/stats").json()["nodes"] == 0);
}

TEST_CASE("ten thousand scenes live side by side") {
    constexpr int count = 10'000;
    Daemon daemon{{"--in-memory"}};
    Socket socket{daemon.address()};

    for (int at = 0; at < count; ++at) {
        const auto scene = fmt::format("/v1/scenes/s{}", at);
        REQUIRE(http(socket, "PUT", scene, "{}").status == 200);
        if (at % 100 == 0) REQUIRE(http(socket, "POST", scene + "/commands", R"([{"op": "create"}])").status == 200);
    }

    CHECK(daemon.get("/v1/scenes").json()["scenes"].size() == count);
    CHECK(daemon.get("/v1/scenes/s9900/stats").json()["nodes"] == 1);
    CHECK(daemon.get("/v1/scenes/s9901/stats").json()["nodes"] == 0);
}

}  // namespace
}  // namespace diorama::testing
