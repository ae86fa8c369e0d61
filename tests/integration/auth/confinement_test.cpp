// Each way out of the daemon works for a confined token, and tells it nothing of the outside.
#include "tests/integration/auth/keep.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;
using Names = std::vector<std::string>;

struct Confined : Keep {
    using Keep::Keep;

    /// The body, which must hold nothing that was planted.
    [[nodiscard]] std::string read(const std::string& route, std::string_view body = {}) const {
        const auto answer = ask(cora, body.empty() ? "GET" : "POST", lab + route, body);
        INFO(route);
        REQUIRE(answer.status == 200);
        CHECK(answer.body.find(planted) == std::string::npos);
        return answer.body;
    }

    std::string cora = mint("cora", "editor", "lab", "stand");
    std::uint64_t vase = node_id("%2Fhall%2Fstand%2Fvase");
};

TEST_CASE_METHOD(Confined, "a confined token lists only the clips that its subtree owns") {
    must(cora, "POST", lab + "/commands",
         R"([{"op": "add_clip", "node": "vase", "name": "a \"nod\"", "length": 2,
              "tracks": [{"node": "vase", "keys": [{"time": 0}]}]}, {"op": "play", "clip": "a \"nod\""}])");
    auto clips = Json::parse(read("/clips"))["clips"];
    REQUIRE(clips.size() == 1);
    clips[0].erase("id");
    CHECK(clips[0] == Json{{"node", vase}, {"name", R"(a "nod")"}, {"length", 2}, {"playing", true}});
}

TEST_CASE_METHOD(Confined, "a confined token reads its subtree and the transforms above it") {
    const auto nodes = Json::parse(read("/nodes"))["nodes"];
    REQUIRE(names(cora) == Names{"", "stand", "vase", "eye"});
    CHECK(nodes[0]["position"] == Json{10, 0, 0});
    CHECK_FALSE(nodes[0].contains("entities"));
    CHECK(nodes[2] == must(admin, "GET", lab + "/nodes/" + std::to_string(vase)));

    CHECK(Json::parse(read("/draw-order"))["nodes"] == Json{nodes[0]["id"], nodes[1]["id"], vase, nodes[3]["id"]});
    CHECK(Json::parse(read(""))["nodes"] == 4);
    const auto stats = Json::parse(read("/stats"));
    CHECK(stats["nodes"] == 4);
    CHECK(stats["triangles"] == 12);
    CHECK(stats["entities"] == Json{{"mesh", 1}});
    CHECK(stats["bounds"] == Json{{9.5, 4.5, -0.5}, {10.5, 5.5, 0.5}});
    CHECK(Json::parse(read("/convert?point=0,0,0&from=eye"))["point"] == Json{10, 5, 5});
}

TEST_CASE_METHOD(Confined, "a confined token's names resolve only inside and the outside is like nothing") {
    CHECK(ask(admin, "GET", lab + "/nodes/vase").error_code() == "ambiguous_name");
    for (const auto* name : {"vase", "%2Fvase"}) CHECK(Json::parse(read(std::string{"/nodes/"} + name))["id"] == vase);
    CHECK(Json::parse(read("/nodes/%2F"))["name"] == "stand");

    for (const std::string route : {"/nodes/", "/export?node=", "/convert?point=0,0,0&to="}) {
        const auto outside = {std::to_string(node_id("vault")), std::to_string(node_id("hall")), std::string{"0"},
                              std::string{"%2Fhall"}};
        for (const auto& node : outside) CHECK(ask(cora, "GET", (lab + route).append(node)).status == 404);
        auto for_nothing = ask(cora, "GET", lab + route + "vaulT").body;
        for_nothing.replace(for_nothing.find("vaulT"), 5, "vault");
        CHECK(ask(cora, "GET", lab + route + "vault").body == for_nothing);
    }
}

TEST_CASE_METHOD(Confined, "a confined token's rays pass through what lies outside") {
    constexpr auto query = R"({"rays": [{"origin": [10, 5, 9], "direction": [0, 0, -1]}],
                               "box": {"min": [-99, -99, -99], "max": [99, 99, 99]}})";
    REQUIRE(must(admin, "POST", lab + "/query", query)["hits"][0]["node"] == node_id("SECRET-screen"));
    const auto found = Json::parse(read("/query", query));
    CHECK(found["hits"][0]["node"] == vase);
    CHECK(found["nodes"] == Json{vase});

    auto peer = join(cora);
    peer.send(protocol::Query{1, {{{10, 5, 9}, {0, 0, -1}}}, Box{Vec3{-99}, Vec3{99}}});
    const auto answer = peer.expect<protocol::Found>();
    CHECK(answer.hits.at(0).node == NodeId{vase});
    CHECK(answer.nodes == std::vector{NodeId{vase}});
}

TEST_CASE_METHOD(Confined, "a confined token exports and imports only its subtree") {
    apply(cora, R"([{"op": "add_clip", "name": "spin", "length": 1,
                     "tracks": [{"node": "vase", "keys": [{"time": 0, "position": [0, 1, 0]}]}]}])");
    REQUIRE_THAT(ask(admin, "GET", lab + "/export?node=stand").body, Contains("SECRET-dance"));
    const auto model = read("/export");
    CHECK_THAT(model, Contains("\"stand\"") && Contains("\"spin\"") && !Contains("hall") && !Contains("vault"));

    auto peer = join(cora);
    peer.send(protocol::ExportModel{1});
    const auto exported = peer.expect<protocol::ModelExported>().model;
    CHECK(ask(cora, "GET", "/v1/assets/" + exported).body == model);
    CHECK(ask(mint("vera", "viewer", "lab", "vault"), "GET", "/v1/assets/" + exported).status == 404);

    peer.send(protocol::ImportModel{2, exported, {}, {}, "again"});
    peer.expect<protocol::ModelImported>();
    CHECK(must(admin, "GET", lab + "/nodes/again")["parent"] == node_id("%2Fhall%2Fstand"));
    peer.send(protocol::ImportModel{3, exported, {}, NodeId{node_id("vault")}});
    CHECK(peer.expect<protocol::Failure>().error.code == Errc::not_found);
}

TEST_CASE_METHOD(Confined, "a confined token's deltas and events and rosters hold nothing from outside") {
    auto peer = join(cora);
    auto other = join(admin);
    other.send(protocol::TakeLock{1, "vault"});
    other.expect<protocol::LockTaken>();
    other.send(protocol::SetPresence{Presence{.selection = {NodeId{node_id("vault")}, NodeId{vase}}}});
    other.send(protocol::Sync{2});
    other.expect<protocol::Done>();

    std::string heard;
    const auto hear_all = [&](std::uint64_t request) {
        peer.send(protocol::Sync{request});
        for (auto message = peer.receive(); !std::holds_alternative<protocol::Done>(message.value());
             message = peer.receive()) {
            heard += bytes_of(*message);
        }
    };
    peer.send(protocol::Subscribe{1});
    hear_all(2);
    apply(admin, R"([{"op": "create", "name": "SECRET-new", "parent": "hall"},
                     {"op": "set", "node": "hall", "name": "SECRET-hall", "position": [1, 2, 3]},
                     {"op": "emit", "node": "SECRET-hall", "name": "SECRET-above"}, {"op": "emit", "name": "SECRET-root"},
                     {"op": "emit", "node": "eye", "name": "wink"}])");
    hear_all(3);
    apply(admin,
          R"([{"op": "reparent", "node": "eye", "parent": "/"}, {"op": "set", "node": "eye", "name": "SECRET-eye"}])");
    hear_all(4);
    CHECK_THAT(heard, Contains("vase") && Contains("wink"));
    CHECK(heard.find(planted) == std::string::npos);
    peer.send(protocol::Subscribe{5, {"SECRET-lamp"}});
    CHECK(peer.expect<protocol::Failure>().error.code == Errc::not_found);

    CHECK(Json::parse(read("/locks"))["locks"].empty());
    CHECK(Json::parse(read("/participants"))["participants"][0]["presence"]["selection"] == Json{vase});
}

TEST_CASE_METHOD(Confined, "a confined token changes nothing outside by a command or a timer or an undo") {
    // The same user's work with a wider token is not this token's to undo.
    apply(mint("cora", "editor"), R"([{"op": "set", "node": "vault", "visible": false}])");
    const auto before = must(admin, "GET", lab + "/nodes")["nodes"];
    const auto vault = node_id("vault");
    const Json hide{{"op", "set"}, {"node", vault}, {"visible", true}};
    const Json move{{"type", "move_by"}, {"duration", 1}, {"value", {1, 0, 0}}};
    const Json track{{"node", vault}, {"keys", {{{"time", 0}, {"position", {1, 1, 1}}}}}};
    for (const Json& command : {hide, Json{{"op", "reparent"}, {"node", "eye"}, {"parent", vault}},
                                Json{{"op", "clone"}, {"node", vault}, {"parent", "/"}},
                                Json{{"op", "run_action"}, {"node", vault}, {"action", move}},
                                Json{{"op", "add_clip"}, {"name", "mine"}, {"length", 1}, {"tracks", {track}}},
                                Json{{"op", "play"}, {"clip", "SECRET-dance"}}}) {
        CAPTURE(command);
        CHECK(ask(cora, "POST", lab + "/commands", Json::array({command}).dump()).error_code() == "not_found");
    }
    CHECK(ask(cora, "POST", lab + "/commands", R"([{"op": "undo"}])").error_code() == "conflict");
    CHECK(ask(cora, "POST", lab + "/commands", R"([{"op": "set_clock", "paused": true}])").status == 403);

    apply(cora, Json::array({{{"op", "add_timer"}, {"delay", 1}, {"commands", {hide}}}}).dump());
    daemon.restart();
    must(admin, "POST", lab + "/step", R"({"dt": 2})");
    CHECK(must(admin, "GET", lab + "/nodes")["nodes"] == before);
}

TEST_CASE_METHOD(Confined, "a token whose subtree is destroyed has nothing until it comes back") {
    apply(admin, R"([{"op": "destroy", "node": "stand"}, {"op": "create", "name": "stand", "parent": "hall"}])");
    for (const auto* route : {"", "/nodes", "/nodes/stand", "/draw-order", "/stats", "/export"}) {
        CHECK(ask(cora, "GET", lab + route).error_code() == "not_found");
    }
    CHECK(ask(cora, "POST", lab + "/commands", R"([{"op": "create"}])").status / 100 == 4);
    CHECK_THAT(ask(cora, "GET", lab + "/history").body, Contains("forbidden") && Contains("confined"));
    must(admin, "POST", lab + "/restore", R"({"revision": 1})");
    CHECK(names(cora) == Names{"", "stand", "vase", "eye"});
}

#if DIORAMA_EGL
struct Drawing : Confined {
    Drawing() : Confined{Arguments{}} {}

    [[nodiscard]] std::string frame(const std::string& token, const std::string& query) const {
        const auto answer = ask(token, "GET", lab + "/frame?width=32&height=32&format=raw&samples=1" + query);
        REQUIRE(answer.status == 200);
        return answer.body;
    }
};

TEST_CASE_METHOD(Drawing, "a confined token's frames are those of a scene with nothing outside") {
    apply(admin, R"([{"op": "attach", "node": "eye", "entity": {"type": "light", "kind": "directional"}}])");
    const auto views = {"&camera=eye", "&camera=eye&output=ids", "&camera=eye&output=depth", ""};
    std::map<std::string, std::string> seen;
    for (const auto* view : views) {
        seen[view] = frame(cora, view);
        CHECK((seen[view] != frame(admin, view)));
    }
    CHECK((frame(cora, "&camera=%2Feye") == seen["&camera=eye"]));
    CHECK(ask(cora, "GET", lab + "/frame?camera=hall").status == 404);
    CHECK(ask(cora, "GET", lab + "/frame?camera=" + std::to_string(node_id("hall"))).status == 404);

    auto peer = join(cora);
    const Shot shot{
        .camera = "eye", .width = 32, .height = 32, .images = {{RenderOutput::color, ImageFormat::raw}}, .samples = 1};
    peer.send(protocol::Render{1, {}, {shot}});
    peer.send(protocol::WatchFrames{2, shot});
    for (int answer = 0; answer < 2; ++answer) {
        const auto image = peer.expect<protocol::Rendered>().pictures.at(0).images.at(0).data;
        CHECK((std::string{image.begin(), image.end()} == seen["&camera=eye"]));
    }

    // The screen hid the vase and shaded it, and the lamp lit it.
    const auto entity = must(admin, "GET", lab + "/nodes/hall")["entities"][0]["id"].dump();
    apply(admin, R"([{"op": "destroy", "node": "SECRET-screen"}, {"op": "destroy", "node": "SECRET-lamp"},
                     {"op": "detach", "node": "hall", "entity": )" +
                     entity + "}]");
    for (const auto* view : views) {
        CHECK((frame(admin, view) == seen[view]));
        CHECK((frame(cora, view) == seen[view]));
    }
}

TEST_CASE_METHOD(Drawing, "a confined token's frames follow what enters and leaves") {
    const auto ids = [&] { return frame(cora, "&camera=eye&output=ids"); };
    const auto at_first = ids();
    apply(admin, R"([{"op": "reparent", "node": "SECRET-screen", "parent": "stand", "keep_world": true}])");
    CHECK((ids() == frame(admin, "&camera=eye&output=ids")));
    apply(admin, R"([{"op": "reparent", "node": "SECRET-screen", "parent": "hall", "keep_world": true}])");
    CHECK((ids() == at_first));
    apply(admin, R"([{"op": "destroy", "node": "stand"}])");
    CHECK(ask(cora, "GET", lab + "/frame").error_code() == "not_found");
    must(admin, "POST", lab + "/restore", R"({"revision": 1})");
    CHECK((ids() == at_first));
}

TEST_CASE_METHOD(Drawing, "revoking a token ends its frame streams") {
    const auto jpeg = ask(cora, "GET", lab + "/frame?width=32&height=32&camera=eye&format=jpeg").body;
    Socket mjpeg{daemon.address()};
    mjpeg.write(http_request_text("GET", lab + "/mjpeg?width=32&height=32&camera=eye", {},
                                  {{"authorization", "Bearer " + cora}}));
    REQUIRE_FALSE(mjpeg.read_through("image/jpeg\r\n\r\n").empty());
    CHECK((mjpeg.read(jpeg.size()) == jpeg));
    auto peer = join(cora);
    peer.send(protocol::WatchFrames{1, {.width = 32, .height = 32}});
    peer.expect<protocol::Rendered>();

    must(admin, "DELETE", "/v1/tokens/" + id_of(cora));
    CHECK_THAT(mjpeg.read_to_end(), !Contains("JFIF"));
    CHECK(last_word(peer).code == Errc::unauthorized);
}
#endif

}  // namespace
}  // namespace diorama::testing
