// Making, keeping and revoking tokens.
#include <diorama/client.hpp>
#include <filesystem>

#include "tests/integration/auth/keep.hpp"

namespace diorama::testing {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Keep, "a token tells who it is and signs what it writes") {
    const auto cora = mint("cora", "editor", "lab", "/hall/stand");
    CHECK(must(cora, "GET", "/v1/me") == Json{{"tokens_needed", true},
                                              {"id", std::stoull(id_of(cora))},
                                              {"user", "cora"},
                                              {"role", "editor"},
                                              {"scene", "lab"},
                                              {"subtree", node_id("stand")}});
    CHECK(must("", "GET", "/v1/me")["role"].is_null());
    CHECK(daemon.request("GET", "/v1/me", {}, {{"cookie", "a=b; diorama_token=" + cora}}).json()["user"] == "cora");
    CHECK(ask("", "GET", lab).header("www-authenticate") == "Bearer");
    CHECK(ask("", "GET", lab + "?token=" + cora).status == 401);
    for (const auto& bad : {std::string{"dio_"}, cora + "0", cora.substr(0, cora.size() - 1), "dio_" + id_of(cora)}) {
        CHECK(ask(bad, "GET", lab).status == 401);
    }

    for (const auto* scene : {"", "lab"}) {
        const auto welcome = RawPeer{daemon.address()}.hello({.user = "the boss", .scene = scene, .token = cora});
        CHECK(welcome.user == "cora");
        CHECK(welcome.role == Role::editor);
        CHECK(raw(welcome.subtree) == node_id("stand"));
    }
    must(cora, "POST", lab + "/commands?user=boss", R"([{"op": "create"}])");
    CHECK(must(admin, "GET", lab + "/history")["entries"][0]["author"] == "cora");
}

TEST_CASE_METHOD(Keep, "a stranger is refused before its body is read") {
    Socket socket{daemon.address()};
    socket.write(http_request_text("POST", lab + "/commands", "", {{"content-length", "100000000"}}));
    CHECK(read_http_answer(socket).status == 401);
}

TEST_CASE_METHOD(Keep, "a bad request for a token names its fault") {
    const auto [body, code, word] = GENERATE(table<const char*, const char*, const char*>(
        {{R"({"role": "viewer"})", "invalid_argument", "user"},
         {R"({"user": "a"})", "invalid_argument", "role"},
         {R"({"user": "a", "role": "king"})", "invalid_argument", "viewer, editor or admin"},
         {R"({"user": "a", "role": "viewer", "scene": ""})", "invalid_argument", "scene"},
         {R"({"user": "a", "role": "viewer", "scenes": "lab"})", "invalid_argument", "scenes"},
         {R"({"user": "a", "role": "viewer", "subtree": 1})", "invalid_argument", "needs a scene"},
         {R"({"user": "a", "role": "viewer", "scene": "nowhere"})", "not_found", "nowhere"},
         {R"({"user": "a", "role": "viewer", "scene": "lab", "subtree": "vase"})", "ambiguous_name", "subtree"},
         {"[", "malformed", ""}}));
    const auto answer = ask(admin, "POST", "/v1/tokens", body);
    CHECK(answer.error_code() == code);
    CHECK_THAT(answer.body, Contains(word));
    CHECK(must(admin, "GET", "/v1/tokens")["tokens"].size() == 1);
}

TEST_CASE_METHOD(Keep, "an admin makes and sees no token that reaches further than its own") {
    const auto ada = mint("ada", "admin");
    const auto carl = mint("carl", "admin", "lab", "stand");
    const auto otto = mint("otto", "viewer", "other");
    const auto refusal = [&](const std::string& issuer, Json wanted) {
        wanted.update({{"user", "u"}, {"role", "admin"}});
        return ask(issuer, "POST", "/v1/tokens", wanted.dump()).error_code();
    };
    CHECK(refusal(ada, Json::object()) == "forbidden");
    CHECK(refusal(ada, {{"scene", "other"}}) == "forbidden");
    CHECK(refusal(ada, {{"scene", "nowhere"}}) == "forbidden");
    CHECK(refusal(carl, {{"scene", "lab"}}) == "forbidden");
    CHECK(refusal(carl, {{"scene", "lab"}, {"subtree", "eye"}}) == "forbidden");
    CHECK(refusal(carl, {{"scene", "lab"}, {"subtree", node_id("vault")}}) == "not_found");
    CHECK(refusal(carl, {{"scene", "lab"}, {"subtree", "/"}}).empty());

    const auto users = [&](const std::string& asker, const char* query = "") {
        const auto listing = must(asker, "GET", std::string{"/v1/tokens"} + query);
        std::string all;
        for (const auto& token : listing["tokens"]) all += token["user"].get<std::string>() + ' ';
        return all;
    };
    CHECK(users(admin) == "admin ada carl otto u ");
    CHECK(users(admin, "?scene=other") == "otto ");
    CHECK(users(ada) == "ada carl u ");
    CHECK(users(carl) == "carl u ");
    CHECK(must(carl, "GET", "/v1/tokens")["tokens"][1]["issuer"].dump() == id_of(carl));
    for (const auto& beyond : {admin, ada, otto})
        CHECK(ask(carl, "DELETE", "/v1/tokens/" + id_of(beyond)).status == 404);
}

TEST_CASE_METHOD(Keep, "the last admin token can be revoked only once there is another") {
    CHECK(ask(admin, "DELETE", "/v1/tokens/" + id_of(admin)).error_code() == "conflict");
    const auto heir = mint("heir", "admin", "");
    must(admin, "DELETE", "/v1/tokens/" + id_of(admin));
    CHECK(ask(admin, "GET", lab).status == 401);
    CHECK(ask(heir, "GET", lab).status == 200);
}

TEST_CASE_METHOD(Keep, "revoking a token ends its connections and no others") {
    const auto ed = mint("ed", "editor");
    std::vector<RawPeer> peers;
    for (const auto transport : {Transport::tcp, Transport::websocket, Transport::unix_socket}) {
        for (const auto* scene : {"lab", ""}) peers.push_back(join(ed, scene, transport));
    }
    auto bystander = join(mint("ed", "editor"));
    ClientOptions options{.server = daemon.url(), .scene = "lab"};
    options.token = ed;
    auto client = Client::connect(options).value();
    peers.front().send(protocol::TakeLock{1, "vault"});
    peers.front().expect<protocol::LockTaken>();

    must(admin, "DELETE", "/v1/tokens/" + id_of(ed));
    CHECK(must(admin, "GET", lab + "/locks")["locks"].empty());
    for (auto& peer : peers) CHECK(last_word(peer).code == Errc::unauthorized);
    REQUIRE(wait_until([&] { return client.status().state == ConnectionState::closed; }));
    CHECK(Client::connect(options).error().code == Errc::unauthorized);
    CHECK(ask(ed, "GET", lab).status == 401);
    bystander.send(protocol::Sync{1});
    CHECK(bystander.expect<protocol::Done>().request == 1);
}

TEST_CASE_METHOD(Keep, "revoking a token cancels its timers whether or not their scene is loaded") {
    const bool loaded = GENERATE(true, false);
    const auto ed = mint("ed", "editor");
    const auto add_timer = [&](const std::string& token, const std::string& name) {
        apply(token,
              R"([{"op": "add_timer", "interval": 1, "commands": [{"op": "create", "name": ")" + name + "\"}]}]");
    };
    add_timer(ed, "ed's");
    add_timer(mint("eve", "editor"), "eve's");
    must(admin, "POST", lab + "/step", R"({"dt": 1})");
    const auto before = names(admin);
    REQUIRE(std::ranges::count(before, "ed's") > 0);

    if (!loaded) daemon.restart();
    must(admin, "DELETE", "/v1/tokens/" + id_of(ed));
    CHECK_THAT(ask(admin, "GET", "/metrics").body, Contains(loaded ? "scenes_loaded 1" : "scenes_loaded 0"));
    must(admin, "POST", lab + "/step", R"({"dt": 3})");
    const auto after = names(admin);
    CHECK(std::ranges::count(after, "ed's") == std::ranges::count(before, "ed's"));
    CHECK(std::ranges::count(after, "eve's") == std::ranges::count(before, "eve's") + 3);
}

TEST_CASE_METHOD(Keep, "tokens and revocations survive a crash and a backup") {
    const auto cora = mint("cora", "editor", "lab", "stand");
    const auto gone = mint("gone", "viewer");
    must(admin, "PUT", "/v1/scenes/scratch", R"({"in_memory": true})");
    const auto fleeting = mint("fleeting", "viewer", "scratch");
    must(admin, "DELETE", "/v1/tokens/" + id_of(gone));
    const auto me = must(cora, "GET", "/v1/me");
    daemon.kill();

    if (GENERATE(false, true)) {
        const TempDir folder;
        const auto dioramad = program_path("dioramad");
        REQUIRE(run(dioramad, {"backup", folder.file("backup"), "--data", daemon.data_dir()}).status == 0);
        std::filesystem::remove_all(daemon.data_dir());
        REQUIRE(run(dioramad, {"restore", folder.file("backup"), "--data", daemon.data_dir()}).status == 0);
    }
    daemon.start({});
    CHECK(must(cora, "GET", "/v1/me") == me);
    CHECK(must(admin, "GET", "/v1/tokens")["tokens"].size() == 2);
    for (const auto& token : {gone, fleeting, std::string{}}) CHECK(ask(token, "GET", "/v1/scenes").status == 401);
}

TEST_CASE_METHOD(Keep, "a token opens neither a later scene of the same name nor a fork") {
    const auto ada = mint("ada", "admin");
    must(admin, "POST", lab + "/fork", R"({"name": "copy"})");
    CHECK(ask(ada, "GET", "/v1/scenes/copy").status == 403);
    must(ada, "DELETE", lab);
    furnish();
    for (int start = 0; start < 2; ++start) {
        CHECK(ask(ada, "GET", lab).status == 401);
        CHECK(must(admin, "GET", "/v1/tokens")["tokens"].size() == 1);
        daemon.restart();
    }
}

TEST_CASE_METHOD(Keep, "the CLI makes and lists and revokes tokens and takes its own from any source") {
    const auto file = daemon.data_dir() + "/admin-token";
    const auto cli = [&](Arguments words, const Environment& environment = {}) {
        words.insert(words.begin(), {"--server", daemon.url()});
        return run(program_path("diorama"), words, {}, environment);
    };
    const auto made = cli(
        {"--token-file", file, "token", "create", "cora", "--role", "editor", "--scene", "lab", "--subtree", "stand"});
    REQUIRE(made.status == 0);
    const auto cora = made.out.substr(0, made.out.size() - 1);

    CHECK(cli({"create", "lab", "/cup", "--token", cora}, {{"DIORAMA_TOKEN", "overruled"}}).status == 0);
    CHECK(must(admin, "GET", lab + "/nodes/cup")["parent"] == node_id("stand"));
    CHECK(Json::parse(cli({"dump", "lab"}, {{"DIORAMA_TOKEN", cora}}).out) == must(cora, "GET", lab + "/nodes"));
    CHECK_THAT(cli({"history", "lab"}, {{"DIORAMA_TOKEN", cora}}).err, Contains("forbidden") && Contains("confined"));
    const auto stranger = cli({"tree", "lab"});
    CHECK(stranger.status == 1);
    CHECK_THAT(stranger.err, Contains("unauthorized") && Contains("--token-file"));
    CHECK_THAT(cli({"--token-file", file + "-not", "scenes"}).err, Contains("cannot read a token"));
    TempDir folder;
    const auto from_notepad = folder.write("cora.txt", "\xEF\xBB\xBF" + cora + "\r\n");
    CHECK(cli({"--token-file", from_notepad, "get", "lab", "cup"}).status == 0);

    const auto listed = cli({"token", "list", "--scene", "lab"}, {{"DIORAMA_TOKEN_FILE", file}}).out;
    CHECK_THAT(listed, Contains(id_of(cora)) && Contains("cora") && Contains("editor") && !Contains("admin"));
    CHECK(cli({"--token-file", file, "token", "revoke", cora}).out == "revoked " + id_of(cora) + "\n");
    CHECK(ask(cora, "GET", lab).status == 401);
}

TEST_CASE_METHOD(Keep, "no log and no stored file holds a token") {
    const auto ed = mint("ed", "editor");
    std::string logs;
    for (const auto* format : {"json", "text"}) {
        apply(ed, R"([{"op": "add_timer", "interval": 1, "commands": [{"op": "destroy", "node": "nothing"}]}])");
        must(ed, "POST", lab + "/step", R"({"dt": 2})");
        // All the ways in which a token is used, refused, or put where it does not belong.
        for (const auto& token : {ed, ed + "0", admin}) {
            for (const auto& target :
                 {lab, std::string{"/metrics"}, "/v1/me?token=" + token, "/nowhere?token=" + token}) {
                CHECK_THAT(ask(token, "GET", target).body, !Contains(token));
            }
            CHECK_THAT(ask(token, "DELETE", "/v1/tokens/" + token).body, !Contains(token));
            daemon.request("GET", lab, {}, {{"cookie", "diorama_token=" + token}, {"origin", "http://localhost:1"}});
            daemon.request("GET", lab, {}, {{"authorization", "Basic " + token}});
            for (const auto transport : {Transport::tcp, Transport::websocket}) {
                RawPeer peer{daemon.address(), transport};
                for (int hello = 0; hello < 2; ++hello) {
                    peer.send(protocol::Hello{.version = protocol::version, .scene = "lab", .token = token});
                }
                last_word(peer);
            }
            const auto cli = daemon.cli({"--token", token, "token", "list"});
            logs += cli.out + cli.err;
        }
        REQUIRE(daemon.stop() == 0);
        logs += daemon.log() + daemon.process().out();
        daemon.start({"--log-level", "trace", "--log-format", format});
    }
    auto peer = join(ed);
    must(admin, "DELETE", "/v1/tokens/" + id_of(ed));
    last_word(peer);
    daemon.kill();
    logs += daemon.log();
    REQUIRE_THAT(logs, Contains("made token " + id_of(ed)) && Contains("revoked token " + id_of(ed)));

    std::filesystem::remove(daemon.data_dir() + "/admin-token");
    std::string stored;
    for (const auto& file : std::filesystem::directory_iterator{daemon.data_dir()}) stored += read_file(file.path());
    REQUIRE(stored.find("SQLite format") != std::string::npos);
    for (const auto& token : {ed, admin}) {
        const auto secret = token.substr(token.rfind('_') + 1);
        std::string bytes;
        for (std::size_t at = 0; at < secret.size(); at += 2) {
            bytes += static_cast<char>(std::stoi(secret.substr(at, 2), nullptr, 16));
        }
        REQUIRE(bytes.size() == 32);
        CHECK(logs.find(secret) == std::string::npos);
        CHECK(stored.find(secret) == std::string::npos);
        CHECK(stored.find(bytes) == std::string::npos);
    }
}

}  // namespace
}  // namespace diorama::testing
