// The `diorama` program against the real daemon.
#include <catch2/catch.hpp>
#include <csignal>
#include <diorama/client.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/daemon.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

struct Shell {
    Shell() { daemon.create_scene("lab"); }

    /// The output of a command that must succeed.
    std::string ok(const Arguments& arguments, std::string_view input = {}) {
        auto finished = daemon.cli(arguments, input);
        INFO(Json(arguments).dump() << '\n' << finished.err);
        REQUIRE(finished.status == 0);
        return std::move(finished.out);
    }

    Json json(Arguments arguments) {
        arguments.emplace_back("--json");
        return Json::parse(ok(arguments));
    }

    /// The stderr of a command that must end with `status`.
    std::string fails(int status, const Arguments& arguments, std::string_view input = {}) {
        auto finished = daemon.cli(arguments, input);
        INFO(Json(arguments).dump() << '\n' << finished.err);
        CHECK(finished.status == status);
        CHECK(finished.out == "");
        return std::move(finished.err);
    }

    /// Starts a command that runs until it is interrupted, and waits until it says so.
    [[nodiscard]] std::unique_ptr<Process> start(const Arguments& arguments) const {
        auto process = std::make_unique<Process>(program_path("diorama"), arguments,
                                                 Environment{{"DIORAMA_SERVER", daemon.url()}});
        REQUIRE(wait_until([&] { return process->err().find("Ctrl-C") != std::string::npos; }));
        return process;
    }

    std::string id_of(const std::string& node) { return json({"get", "lab", node})["id"].dump(); }

    Daemon daemon;
    TempDir folder;
};

TEST_CASE_METHOD(Shell, "help and version succeed and bad usage ends with 2") {
    CHECK_THAT(ok({"--help"}), Contains("Exit codes") && Contains("replay"));
    CHECK_THAT(ok({"action", "run", "--help"}), Contains("--tag"));
    CHECK_THAT(ok({"--version"}), Catch::StartsWith("diorama "));
    CHECK_THAT(fails(2, {}), Contains("Usage"));
    CHECK_THAT(fails(2, {"frobnicate"}), Contains("frobnicate"));
    CHECK_THAT(fails(2, {"get", "lab"}), Contains("NODE") && Contains("diorama get --help"));
    CHECK_THAT(fails(2, {"set", "lab", "arm", "position"}), Contains("KEY=VALUE"));
    CHECK_THAT(fails(2, {"step", "lab", "--ticks", "-1"}), Contains("whole number"));
    CHECK_THAT(fails(2, {"replay", "file", "lab", "--speed", "0"}), Contains("above 0"));
    fails(2, {"tree", ""});
    fails(2, {"dump", "lab", "--view", ""});
    fails(2, {"dump", "lab", "--follow", "--at", "1"});
    CHECK(run(program_path("diorama"), {"--server", "ftp://localhost", "scenes"}).status == 2);
}

TEST_CASE_METHOD(Shell, "the first word that is out of place is named and no later one") {
    CHECK_THAT(fails(2, {"tre", "lab"}), Contains(R"(there is no command "tre")"));
    CHECK_THAT(fails(2, {"versions", "lab"}), Contains(R"("lab" is not one of list, create, delete)"));
    CHECK_THAT(fails(2, {"get", "lab", "arm", "leg"}), Contains(R"("leg" was not expected)"));
    CHECK_THAT(fails(2, {"scenes", "--tokn", "secret"}), Contains(R"(no option "--tokn")") && !Contains("secret"));
    CHECK_THAT(fails(2, {"scenes", "--tokn=secret"}), Contains(R"(no option "--tokn")") && !Contains("secret"));
}

TEST_CASE_METHOD(Shell, "a family of commands answers to both numbers and its name can still name a thing") {
    ok({"scene", "create", "scene"});
    ok({"create", "scene", "tokens"});
    ok({"version", "create", "scene", "version"});
    CHECK(json({"dump", "scene", "--at", "version"})["nodes"][0]["name"] == "tokens");
    CHECK(Json::parse(ok({"--json", "assets", "upload", "-"}, "abc"))["size"] == 3);
    CHECK_THAT(fails(1, {"tokens", "list"}), Contains("--auth"));
}

TEST_CASE_METHOD(Shell, "with --json the stderr of a failure is one object") {
    const auto code = [&](int status, const Arguments& words) {
        return Json::parse(fails(status, words))["error"]["code"];
    };
    CHECK(code(1, {"--json", "create", "fresh", "/no/parent"}) == "not_found");
    CHECK(code(1, {"--json", "apply", "fresh", folder.file("none")}) == "not_found");
    CHECK(code(2, {"--json", "get", "lab"}) == "invalid_argument");
    CHECK(code(2, {"--encoding", "morse", "--timeout", "never", "tree", "lab", "--json"}) == "invalid_argument");
}

TEST_CASE_METHOD(Shell, "a word that is most likely a slip makes no node and no file") {
    CHECK_THAT(fails(1, {"create", "arm", "position=0,1,0"}), Contains("is a property"));
    CHECK_THAT(fails(1, {"create", "lab", "arm/hand"}), Contains("to be a path"));
    CHECK_THAT(fails(1, {"create", "lab", "arm/hand", "--ensure"}), Contains("to be a path"));
    CHECK_THAT(fails(1, {"record", "lab", "-", "--seconds", "0.01"}), Contains("needs a file"));
    for (const char* name : {"lab.obj", "lab.GLTF"}) {
        CHECK_THAT(fails(1, {"export", "lab", folder.file(name)}), Contains("writes a .glb"));
    }
    CHECK(json({"scenes"})["scenes"].size() == 1);

    ok({"create", "lab", "x=1"});
    ok({"create", "lab", "/visible=true"});
    const auto nodes = json({"dump", "lab"})["nodes"];
    REQUIRE(nodes.size() == 2);
    CHECK(nodes[0]["name"] == "x=1");
    CHECK(nodes[1]["name"] == "visible=true");
}

TEST_CASE_METHOD(Shell, "a server that cannot be reached ends with 3") {
    daemon.stop();
    for (const Arguments& command : {Arguments{"scenes"},
                                     {"tree", "lab"},
                                     {"create", "lab", "arm"},
                                     {"history", "lab"},
                                     {"record", "lab", folder.file("run")}}) {
        CHECK_THAT(fails(3, command), Contains("cannot connect to 127.0.0.1"));
    }
}

TEST_CASE_METHOD(Shell, "each kind of address works for frames and for HTTP") {
    ok({"create", "lab", "arm"});
    for (const auto& server :
         {"unix:" + daemon.address().unix_socket, "ws://localhost:" + std::to_string(daemon.port())}) {
        CHECK_THAT(run(program_path("diorama"), {"tree", "lab", "--server", server}).out, Contains("arm"));
        CHECK_THAT(run(program_path("diorama"), {"dump", "lab", "--at", "1", "--server", server}).out, Contains("arm"));
    }
}

TEST_CASE_METHOD(Shell, "scenes are listed and created and deleted") {
    CHECK(ok({"scenes", "create", "tmp", "--in-memory", "--tick-rate", "30"}) == "tmp  realtime, 30 Hz, in memory\n");
    CHECK(ok({"scenes"}) == "lab  manual, 60 Hz\ntmp  realtime, 30 Hz, in memory\n");
    CHECK_THAT(daemon.cli({"scenes", "create", "tmp", "--clock", "manual"}).err, Contains("already exists"));
    ok({"scenes", "delete", "tmp"});
    CHECK(json({"scenes", "list"})["scenes"].size() == 1);
    CHECK_THAT(fails(1, {"scenes", "create", "a/b"}), Contains("invalid_argument"));
}

TEST_CASE_METHOD(Shell, "only apply and create make a missing scene and the rest name those that exist") {
    for (const Arguments& command : {Arguments{"tree", "lad"},
                                     {"set", "lad", "a", "visible=true"},
                                     {"history", "lad"},
                                     {"scenes", "delete", "lad"}}) {
        CHECK_THAT(fails(1, command), Contains("not_found") && Contains(R"(The server has "lab")"));
    }
    CHECK_THAT(fails(1, {"get", "lab", "none"}), Contains(R"(not_found: no node is named "none")"));
    CHECK_THAT(daemon.cli({"create", "one", "arm"}).err, Contains(R"(created the scene "one")"));
    CHECK_THAT(daemon.cli({"apply", "two", "-"}, "[]").err, Contains(R"(created the scene "two")"));
    CHECK(daemon.cli({"create", "one", "leg"}).err == "");
    fails(1, {"apply", "three", "-"}, "[{");
    CHECK(json({"scenes"})["scenes"].size() == 3);
}

TEST_CASE_METHOD(Shell, "a refused write leaves no new scene behind and removes no old one") {
    const std::string bad = R"({"op": "destroy", "node": "nobody"})";
    CHECK_THAT(fails(1, {"apply", "fresh", "-"}, bad), Contains("not_found"));
    fails(1, {"create", "fresh", "/no/parent"});
    fails(1, {"import", "fresh", folder.write("old.gltf", R"({"asset": {"version": "1.0"}})")});
    CHECK(daemon.get("/v1/scenes/fresh").status == 404);
    fails(1, {"apply", "lab", "-"}, bad);
    CHECK(daemon.get("/v1/scenes/lab").status == 200);
}

TEST_CASE_METHOD(Shell, "dump is exact unless it is asked for the quantised encoding") {
    ok({"create", "lab", "arm", "position=0.1234567,0,0"});
    const auto exact = daemon.get("/v1/scenes/lab/nodes").json();
    CHECK(json({"dump", "lab"}) == exact);
    CHECK(json({"dump", "lab", "--encoding", "plain", "--no-compress"}) == exact);
    CHECK(json({"dump", "lab", "--compress", "--rate", "5"}) == exact);

    const auto rough = Json::parse(
        run(program_path("diorama"), {"--server", daemon.url(), "dump", "lab"}, {}, {{"DIORAMA_ENCODING", "quantised"}})
            .out);
    CHECK(rough != exact);
    CHECK(rough["nodes"][0]["position"][0].get<double>() == Approx{0.1234567}.margin(0.01));
    fails(2, {"watch", "lab", "--encoding", "morse"});
    fails(2, {"watch", "lab", "--rate", "0"});
}

TEST_CASE_METHOD(Shell, "nodes are created and set and moved and removed") {
    const auto arm = json({"create", "lab", "arm", "position=-1,-.5,2"})["created"][0].dump();
    ok({"create", "lab", "/arm/a\\/b", "z_order=-3", "metadata.n=7", "metadata.zip=007"});
    ok({"create", "lab", "42", "--parent", arm, "visible=false"});
    CHECK(ok({"tree", "lab"}) == "/\n  arm #" + arm + "  at [-1,-0.5,2]\n    a/b #" + id_of("a/b") + "\n    42 #" +
                                     id_of("/arm/42") + "  hidden\n");
    CHECK(json({"tree", "lab", "--depth", "1"})["nodes"].size() == 1);
    CHECK(json({"get", "lab", "a/b"})["metadata"] == Json{{"n", 7}, {"zip", "007"}});
    CHECK_THAT(ok({"get", "lab", arm}), Contains("world_position     [-1,-0.5,2]"));

    ok({"set", "lab", "/arm/42", "name=7", "scale=[2,2,2]", "compose=components"});
    ok({"move", "lab", "/arm/7", "/", "--keep-world"});
    CHECK(json({"get", "lab", "/7"})["position"] == Json{-1, -0.5, 2});
    CHECK_THAT(fails(1, {"reparent", "lab", "arm", "a/b"}), Contains("cycle"));
    CHECK_THAT(fails(1, {"set", "lab", "arm", "postion=1,2,3"}), Contains("invalid_argument") && Contains("postion"));
    CHECK_THAT(fails(1, {"set", "lab", "arm", "position=1,2"}), Contains("position"));
    CHECK_THAT(fails(1, {"set", "lab", "arm", "scale=1,1,1", "scale=2,2,2"}), Contains("twice"));
    CHECK_THAT(fails(1, {"set", "lab", "arm", "metadata={}", "metadata.n=1"}), Contains("both"));
    CHECK_THAT(fails(1, {"emit", "lab", "ping", "{bad"}), Contains("not JSON"));

    ok({"remove", "lab", "arm"});
    for (int run = 0; run < 2; ++run) ok({"create", "lab", "/x/y", "--ensure", "position=0,1,0"});
    CHECK(json({"dump", "lab"})["nodes"].size() == 3);
    ok({"destroy", "lab", "x"});
    CHECK(json({"dump", "lab"})["nodes"].size() == 1);
}

TEST_CASE_METHOD(Shell, "apply takes an array or lines with a BOM and CRLF") {
    const auto file = folder.write("b.jsonl", "\xEF\xBB\xBF{\"op\":\"create\"}\r\n\r\n{\"op\":\"create\"}\r\n");
    CHECK(ok({"apply", "lab", file}) == "revision 1, created 2 nodes\n");
    CHECK(Json::parse(ok({"--json", "apply", "lab", "-"}, R"([{"op": "create"}])"))["revision"] == 2);
    CHECK_THAT(daemon.cli({"apply", "lab", "-"}).err, Contains("no commands"));
}

TEST_CASE_METHOD(Shell, "a mistake in a file is named by line and field") {
    const std::string start = "[\n{\"op\": \"create\", \"name\": \"arm\"},\n{\"op\": \"set\",\n";
    const auto mistyped = folder.write("a.json", start + "\"node\": \"arm\",\n\"position\": [1, 2]}]");
    CHECK_THAT(fails(1, {"apply", "lab", mistyped}),
               Contains(mistyped + ":5: invalid_argument") && Contains("position"));

    const auto refused = folder.write("b.json", start + R"("node": "leg"}])");
    CHECK_THAT(fails(1, {"apply", "lab", refused}), Contains(refused + ":4: not_found") && Contains("node"));
    const auto report = Json::parse(fails(1, {"--json", "apply", "lab", refused}));
    CHECK(report["line"] == 4);
    CHECK(report["error"]["command"] == 1);

    CHECK_THAT(fails(1, {"apply", "lab", "-"}, start + "oops}]"),
               Contains("<stdin>") && Contains("malformed") && Contains("line 4"));
    CHECK_THAT(fails(1, {"apply", "lab", folder.file("none")}), Contains("No such file"));
    CHECK_THAT(fails(1, {"apply", "lab", folder.file("")}), Contains("directory"));
    CHECK(json({"dump", "lab"})["revision"] == 0);
}

TEST_CASE_METHOD(Shell, "dump prints what GET nodes does and follows through a restart") {
    const auto served = [&] { return daemon.get("/v1/scenes/lab/nodes").json(); };
    ok({"create", "lab", "arm", "skew=10,0.1"});
    ok({"create", "lab", "leg"});
    CHECK(Json::parse(ok({"dump", "lab"})) == served());
    CHECK(json({"dump", "lab", "--view", "leg"})["nodes"].size() == 1);

    Process follower{program_path("diorama"), {"--server", daemon.url(), "dump", "lab", "--follow"}};
    for (int round = 0; round < 3; ++round) {
        if (round == 2) daemon.restart();
        ok({"create", "lab", "/arm/finger"});
        follower.write("\n");
        CHECK(Json::parse(follower.read_line().value_or("")) == served());
    }
    follower.close_input();
    CHECK(follower.wait() == 0);
}

TEST_CASE_METHOD(Shell, "tree shows a chain 100000 deep in linear output") {
    constexpr std::size_t depth = 100'000;
    auto client = Client::connect({.server = daemon.url(), .scene = "lab", .subscribe = false}).value();
    op::CreateMany chain;
    while (chain.ids.size() < depth) {
        chain.parents.push_back(chain.ids.empty() ? root_id : chain.ids.back());
        chain.ids.push_back(client.mint_node_id().value());
    }
    client.apply({std::move(chain)}).value();

    const auto outline = ok({"tree", "lab"});
    CHECK(outline.size() < 100 * depth);
    CHECK(outline.find("[100000] #") != std::string::npos);
}

TEST_CASE_METHOD(Shell, "a name cannot steer the terminal") {
    const std::string name = "a\x1b[2J\n\u009b\u202e\u202c";
    ok({"create", "lab", name});
    const std::string shown = R"(a\u001b[2J\u000a\u009b\u202e\u202c)";
    CHECK_THAT(ok({"tree", "lab"}), Contains(shown));
    CHECK_THAT(ok({"get", "lab", name}), Contains(shown));
    CHECK_THAT(ok({"diff", "lab", "0"}), Contains(shown));
    CHECK_THAT(fails(1, {"get", "lab", name + "?"}), !Contains("\x1b") && !Contains("\u009b"));
    CHECK(json({"get", "lab", name})["name"] == name);
}

TEST_CASE_METHOD(Shell, "watch shows changes and events until it is interrupted or its scene is deleted") {
    const auto text = start({"watch", "lab"});
    const auto lines = start({"watch", "lab", "--json"});
    ok({"create", "lab", "arm"});
    const auto arm = id_of("arm");
    CHECK(text->read_line() == "1 created arm #" + arm);
    ok({"set", "lab", "arm", "position=1,2,3"});
    CHECK(text->read_line() == "2 changed arm #" + arm + "  position=[1,2,3]");
    ok({"--user", "ada", "emit", "lab", "score", "-5", "--node", "arm"});
    CHECK(text->read_line() == "3 event custom \"score\"  on #" + arm + "  by ada  -5");
    text->signal(SIGINT);
    CHECK(text->wait() == 0);

    CHECK(Json::parse(lines->read_line().value_or(""))["node"]["name"] == "arm");
    CHECK(Json::parse(lines->read_line().value_or(""))["what"] == Json{"position"});
    CHECK(Json::parse(lines->read_line().value_or(""))["event"]["data"] == -5);
    CHECK(ok({"watch", "lab", "--seconds", "0.01"}) == "");
    ok({"scenes", "delete", "lab"});
    CHECK(lines->wait() == 1);
}

TEST_CASE_METHOD(Shell, "actions and clips and the clock are driven from the command line") {
    const auto position = [&] { return json({"get", "lab", "ball"})["position"]; };
    ok({"create", "lab", "ball"});
    ok({"action", "run", "lab", "ball", "move_by", "duration=4", "value=-4,0,0", "--tag", "left"});
    ok({"action", "run", "lab", "ball", R"({"type": "move_by", "duration": 4, "value": [0, 4, 0]})"});
    ok({"step", "lab", "--dt", "0.5", "--ticks", "2"});
    CHECK(position() == Json{-1, 1, 0});
    ok({"action", "stop", "lab", "ball", "--tag", "left"});
    ok({"clock", "lab", "--time-scale", "2"});
    ok({"step", "lab", "--dt", "0.5"});
    CHECK(position() == Json{-1, 2, 0});
    ok({"action", "stop", "lab", "ball"});
    ok({"clock", "lab", "--pause", "--time-scale", "1"});
    CHECK(ok({"clock", "lab"}) == "time 2.000 s, scale 1, paused\n");
    ok({"clock", "lab", "--resume"});
    CHECK(json({"clock", "lab"})["paused"] == false);

    ok({"apply", "lab", "-"}, R"({"op": "add_clip", "name": "rise", "tracks": [{"node": "ball",
        "keys": [{"time": 0}, {"time": 4, "position": [0, 0, 8]}]}]})");
    ok({"play", "lab", "rise", "--speed", "-1", "--weight", "0.5"});
    ok({"step", "lab", "--dt", "1"});
    ok({"stop", "lab", "rise"});
    ok({"step", "lab", "--dt", "1"});
    CHECK(position() == Json{0, 0, 3});
    CHECK_THAT(fails(1, {"action", "run", "lab", "ball", "delay", "duration=-1"}), Contains("duration"));
    CHECK_THAT(fails(1, {"play", "lab", "fall"}), Contains("not_found"));
}

TEST_CASE_METHOD(Shell, "the past is listed and named and compared and restored and forked") {
    const std::string version = "before lunch/é";
    ok({"--user", "ada & co", "create", "lab", "arm"});
    ok({"versions", "create", "lab", version});
    ok({"set", "lab", "arm", "position=1,0,0"});
    ok({"create", "lab", "leg"});
    ok({"versions", "create", "lab", "moved", "--at", "2"});

    CHECK(json({"history", "lab", "--limit", "2"})["more"] == true);
    CHECK_THAT(ok({"history", "lab", "--before", "2"}), Contains("ada & co"));
    CHECK_THAT(ok({"versions", "list", "lab"}), Contains(version) && Contains("moved"));
    CHECK(json({"dump", "lab", "--at", version})["revision"] == 1);
    CHECK_THAT(ok({"diff", "lab", version}), Contains("+ leg") && Contains("position: [0,0,0] -> [1,0,0]"));
    CHECK(json({"diff", "lab", "3", "moved"})["destroyed"][0]["name"] == "leg");

    ok({"fork", "lab", "branch", "--at", "moved"});
    CHECK(json({"get", "branch", "arm"})["position"] == Json{1, 0, 0});
    CHECK_THAT(fails(1, {"fork", "lab", "branch"}), Contains("conflict"));
    ok({"--user", "bo & co", "restore", "lab", version});
    CHECK(json({"dump", "lab"})["nodes"] == json({"dump", "lab", "--at", "1"})["nodes"]);
    CHECK(json({"history", "lab"})["entries"][0]["author"] == "bo & co");
    ok({"versions", "delete", "lab", version});
    CHECK_THAT(fails(1, {"dump", "lab", "--at", version}), Contains("not_found"));
}

TEST_CASE_METHOD(Shell, "a scene is recorded and replayed into another") {
    const auto file = folder.file("run.drec");
    ok({"create", "lab", "arm"});
    const auto recorder = start({"record", "lab", file});
    ok({"create", "lab", "/arm/hand", "position=0,1,0"});
    recorder->signal(SIGINT);
    CHECK(recorder->wait() == 0);
    CHECK_THAT(recorder->out(), Contains("recorded"));

    ok({"replay", file, "copy", "--speed", "max"});
    CHECK(json({"get", "copy", "/arm/hand"})["position"] == Json{0, 1, 0});
    CHECK_THAT(fails(1, {"record", "lab", file}), Contains("--force"));
    ok({"record", "lab", file, "--force", "--seconds", "0.01"});
    CHECK(json({"replay", file, "again", "--speed", "2.5"})["deltas"] >= 1);
}

TEST_CASE_METHOD(Shell, "a killed recorder leaves a file that plays and is reported as truncated") {
    const auto file = folder.file("run.drec");
    ok({"create", "lab", "arm"});
    start({"record", "lab", file})->signal(SIGKILL);
    CHECK_THAT(fails(1, {"replay", file, "copy"}), Contains("damaged") && Contains("truncated"));
    CHECK(json({"get", "copy", "arm"})["name"] == "arm");
    CHECK_THAT(fails(1, {"replay", folder.write("text", "not a recording"), "none"}), Contains("malformed"));
    CHECK(json({"scenes"})["scenes"].size() == 2);
}

}  // namespace
}  // namespace diorama::testing
