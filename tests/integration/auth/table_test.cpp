// Every route and every message, against every kind of token.
#include <diorama/assets.hpp>
#include <set>

#include "tests/integration/auth/keep.hpp"

namespace diorama::testing {
namespace {

using namespace protocol;

// A row has one letter for each member of the cast, in this order:
//
//     no token, a wrong one, an admin of another scene,
//     a viewer, a confined editor, an editor, a confined admin, an admin of the scene,
//     a viewer of all scenes, an admin of all scenes.
//
// "." is served, "u" is unauthorized, "f" is forbidden, "n" is not_found, and "x" ends the connection as malformed.
constexpr auto anyone = "..........";
constexpr auto any_token = "uu........";
constexpr auto viewers = "uuf.......";
constexpr auto free_viewers = "uuf.f.f...";
constexpr auto editors = "uuff....f.";
constexpr auto free_editors = "uufff.f.f.";
constexpr auto admins = "uuffff..f.";
constexpr auto free_admins = "uufffff.f.";
constexpr auto any_editor = "uu.f....f.";
constexpr auto top_admin = "uufffffff.";

constexpr auto triangle = R"({"positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]]})";
constexpr auto tiny_model = R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{}]})";

struct Cast : Keep {
    Cast() { enter(); }

    void enter() {
        std::string wrong = admin;
        wrong.back() = wrong.back() == '0' ? '1' : '0';
        tokens = {"",
                  wrong,
                  mint("otto", "admin", "other"),
                  mint("vera", "viewer"),
                  mint("cora", "editor", "lab", "stand"),
                  mint("ed", "editor"),
                  mint("carl", "admin", "lab", "stand"),
                  mint("ada", "admin"),
                  mint("olga", "viewer", ""),
                  admin};
        shape = must(admin, "POST", "/v1/assets/geometry", triangle)["id"];
        apply(admin, R"([{"op": "attach", "node": "eye", "entity": {"type": "mesh", "geometry": ")" + shape + "\"}}]");
    }

    /// After a cell that may have deleted the scene.
    void mend() {
        if (ask(admin, "GET", lab).status == 200) return;
        furnish();
        enter();
    }

    [[nodiscard]] Json revision() const { return must(admin, "GET", lab)["revision"]; }

    [[nodiscard]] RawPeer lock_eye() const {
        auto holder = join(admin);
        holder.send(TakeLock{1, "eye"});
        holder.expect<LockTaken>();
        return holder;
    }

    std::vector<std::string> tokens;
    std::string shape;
};

char letter_of(std::string_view code) {
    if (code == "malformed" || code == "unsupported") return 'x';
    return code == "unauthorized" || code == "forbidden" || code == "not_found" ? code.front() : '?';
}

struct RouteRow {
    std::string route;
    std::string expected;
    std::string body{};
    std::string query{};
    /// What being served looks like, if it is not a 200. 0 is anything but a 401 or a 403.
    int served = 200;
};

std::vector<RouteRow> route_rows() {
    const std::string scene = " /v1/scenes/{scene}";
    constexpr int draws_nothing = 503;
    constexpr int in_no_cluster = 409;
    return {{"GET /healthz", anyone},
            {"GET /readyz", anyone},
            {"GET /v1/cluster", "uuffffff..", "", "", in_no_cluster},
            {"POST /v1/cluster/drain", top_admin, "", "", in_no_cluster},
            {"GET /", anyone, "", "", 0},
            {"GET /editor/{file}", anyone, "", "", 0},
            {"GET /v1/me", ".u........"},
            {"GET /v1", any_token},
            {"GET /v1/renderer", any_token},
            {"GET /v1/scenes", any_token},
            {"GET /metrics", "uuffffff.."},
            {"GET /v1/tokens", "uu.fff..f."},
            {"POST /v1/tokens", admins, R"({"user": "u", "role": "viewer", "scene": "lab", "subtree": "stand"})"},
            {"DELETE /v1/tokens/{id}", "uunfff..f."},
            {"GET /v1/assets/{id}", "uun......."},
            {"POST /v1/assets", any_editor, "[1]"},
            {"PUT /v1/assets/{id}", any_editor, "[2]"},
            {"POST /v1/assets/geometry", any_editor, R"({"positions": [[0, 0, 0], [2, 0, 0], [0, 2, 0]]})"},
            {"POST /v1/assets/surface", any_editor, "{}"},
            {"POST /v1/assets/matrices", any_editor, R"({"matrices": [[1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]]})"},
            {"PUT" + scene, top_admin},
            {"GET" + scene, viewers},
            {"GET" + scene + "/nodes", viewers},
            {"GET" + scene + "/nodes/{node}", viewers},
            {"GET" + scene + "/draw-order", viewers},
            {"GET" + scene + "/hash", viewers, "", "?roots=eye"},
            {"GET" + scene + "/convert", viewers, "", "?point=1,2,3&from=eye"},
            {"GET" + scene + "/stats", viewers},
            {"POST" + scene + "/query", viewers, "{}"},
            {"GET" + scene + "/frame", viewers, "", "", draws_nothing},
            {"GET" + scene + "/mjpeg", viewers, "", "", draws_nothing},
            {"GET" + scene + "/export", viewers},
            {"GET" + scene + "/participants", viewers},
            {"GET" + scene + "/clips", viewers},
            {"GET" + scene + "/locks", viewers},
            {"DELETE" + scene + "/locks/{node}", admins},
            {"POST" + scene + "/commands", editors, R"([{"op": "translate", "node": "eye", "by": [1, 0, 0]}])"},
            {"POST" + scene + "/import", editors, tiny_model},
            {"POST" + scene + "/step", free_editors},
            {"GET" + scene + "/history", free_viewers},
            {"GET" + scene + "/revisions/{revision}/nodes", free_viewers},
            {"GET" + scene + "/diff", free_viewers, "", "?from=1"},
            {"GET" + scene + "/versions", free_viewers},
            {"PUT" + scene + "/versions/{version}", free_editors, R"({"revision": 1})"},
            {"DELETE" + scene + "/versions/{version}", free_admins},
            {"POST" + scene + "/restore", free_editors, R"({"revision": 1})"},
            {"POST" + scene + "/fork", top_admin, R"({"name": "copy"})"},
            {"DELETE" + scene, free_admins}};
}

/// Fills in the route's pattern, and makes whatever it needs to find there.
std::string prepare(const Cast& cast, const RouteRow& row, std::optional<RawPeer>& holder) {
    std::string id = row.body.empty() ? cast.shape : asset_id(Bytes{row.body.begin(), row.body.end()});
    if (row.route == "DELETE /v1/tokens/{id}") id = id_of(cast.mint("doomed", "viewer", "lab", "stand"));
    if (row.route.ends_with("{version}")) cast.must(cast.admin, "PUT", lab + "/versions/first", R"({"revision": 1})");
    if (row.route.ends_with("/locks/{node}")) holder.emplace(cast.lock_eye());

    std::string target = row.route.substr(row.route.find(' ') + 1);
    const std::map<std::string, std::string> values{{"{scene}", "lab"},  {"{node}", "eye"},
                                                    {"{id}", id},        {"{version}", "first"},
                                                    {"{revision}", "1"}, {"{file}", "index.html"}};
    for (const auto& [name, value] : values) {
        if (const auto at = target.find(name); at != std::string::npos) target.replace(at, name.size(), value);
    }
    return target + row.query;
}

TEST_CASE_METHOD(Cast, "every route answers every kind of token as the table says") {
    std::set<std::string> tried;
    for (const RouteRow& row : route_rows()) {
        tried.insert(row.route);
        std::string outcomes;
        for (const std::string& token : tokens) {
            std::optional<RawPeer> holder;
            const auto target = prepare(*this, row, holder);
            const auto before = revision();
            const auto answer = ask(token, row.route.substr(0, row.route.find(' ')), target, row.body);
            const bool served =
                row.served == 0 ? answer.status != 401 && answer.status != 403 : answer.status == row.served;
            outcomes += served ? '.' : letter_of(answer.error_code());
            if (!served) CHECK(revision() == before);
            if (holder) ask(admin, "DELETE", target);
            mend();
        }
        INFO(row.route);
        CHECK(outcomes == row.expected);
    }
    CHECK(tried == must(admin, "GET", "/v1")["routes"].get<std::set<std::string>>());
}

constexpr std::uint64_t asked = 7;

struct MessageRow {
    Message message;
    std::string expected;
    /// It has no answer of its own, so a Sync follows it.
    bool silent = false;
};

std::vector<MessageRow> message_rows(const Cast& cast) {
    const Bytes file{'h', 'i'};
    const Submit nudge{1, {op::Set{.node = "eye", .properties = {.visible = true}}}};
    const auto model = cast.must(cast.admin, "POST", "/v1/assets", tiny_model)["id"].get<std::string>();
    for (const std::size_t editor : {4, 5, 6, 7}) cast.must(cast.tokens[editor], "POST", "/v1/assets", tiny_model);
    std::vector<MessageRow> rows{{Heartbeat{}, viewers, true},
                                 {Sync{asked}, viewers},
                                 {Subscribe{asked}, viewers},
                                 {Received{}, viewers, true},
                                 {ListScenes{asked}, viewers},
                                 {GetAsset{asked, cast.shape}, viewers},
                                 {Query{asked}, viewers},
                                 {ExportModel{asked}, viewers},
                                 {Render{asked, {}, {Shot{}}}, viewers},
                                 {WatchFrames{asked}, viewers},
                                 {NextFrame{}, viewers, true},
                                 {StopFrames{}, viewers, true},
                                 {SetPresence{Presence{"me"}}, viewers, true},
                                 {NextRoster{}, viewers, true},
                                 {nudge, editors},
                                 {ReserveIds{asked, 10}, editors},
                                 {PutAsset{asked, asset_id(file), file.size(), 0, file}, editors},
                                 {ImportModel{asked, model}, editors},
                                 {TakeLock{asked, "eye"}, editors},
                                 {ReleaseLock{asked, "eye"}, editors},
                                 {ReleaseLock{asked, "eye", true}, admins},
                                 {Step{asked}, free_editors},
                                 {CreateScene{asked, {"new"}}, top_admin}};
    // No client may send these, nor a second Hello.
    for (Message message : std::initializer_list<Message>{
             std::monostate{}, Hello{version},  Welcome{},  Failure{}, Applied{}, Refused{},       Durable{},
             IdsReserved{},    Subscribed{},    Delta{},    Done{},    Scenes{},  AssetReceived{}, AssetChunk{},
             ModelImported{},  ModelExported{}, Rendered{}, Found{},   Roster{},  LockTaken{}}) {
        rows.push_back({std::move(message), "uufxxxxxxx"});
    }
    rows.push_back({DeleteScene{asked, "lab"}, free_admins});
    return rows;
}

/// The letter for a message that settles the request, or nothing.
std::optional<char> outcome_in(const Message& message, const Message& question) {
    if (const auto* failure = std::get_if<Failure>(&message)) {
        // The daemon draws nothing, and says so only to those who may ask.
        const bool drawing = std::holds_alternative<Render>(question) || std::holds_alternative<WatchFrames>(question);
        if (drawing && failure->error.code == Errc::unavailable) return '.';
        // Deleting a scene ends the connections to it, the deleter's too.
        if (std::holds_alternative<DeleteScene>(question) && failure->error.code == Errc::not_found) return '.';
        return letter_of(to_string(failure->error.code));
    }
    if (const auto* refused = std::get_if<Refused>(&message)) return letter_of(to_string(refused->error.code));
    const auto answers = [](const auto& each) {
        if constexpr (requires { each.request; }) return each.request == asked;
        return std::is_same_v<decltype(each), const Applied&>;
    };
    return std::visit(answers, message) ? std::optional{'.'} : std::nullopt;
}

char try_message(const Cast& cast, const std::string& token, const MessageRow& row, Transport transport) {
    const auto* release = std::get_if<ReleaseLock>(&row.message);
    const auto holder = release != nullptr && release->force ? std::optional{cast.lock_eye()} : std::nullopt;
    RawPeer peer{cast.daemon.address(), transport};
    // The message does not wait for the Welcome, so it also tries to slip in behind a Hello that is refused.
    peer.send(Hello{.version = version, .scene = "lab", .token = token});
    if (release != nullptr && !release->force) peer.send(TakeLock{asked + 1, "eye"});
    peer.send(row.message);
    if (row.silent) peer.send(Sync{asked});
    while (const auto message = peer.receive()) {
        const auto* failure = std::get_if<Failure>(&*message);
        if (failure != nullptr && failure->request == asked + 1) continue;
        if (const auto outcome = outcome_in(*message, row.message)) return *outcome;
    }
    return '?';
}

TEST_CASE_METHOD(Cast, "every message answers every kind of token as the table says") {
    const auto transport = GENERATE(Transport::tcp, Transport::websocket, Transport::unix_socket);
    std::set<std::size_t> tried;
    for (const MessageRow& row : message_rows(*this)) {
        tried.insert(row.message.index());
        std::string outcomes;
        for (const std::string& token : tokens) {
            const auto before = revision();
            outcomes += try_message(*this, token, row, transport);
            if (outcomes.back() != '.') CHECK(revision() == before);
            // A lock ends only once the daemon has seen its connection end.
            REQUIRE(
                wait_until([&] { return ask(admin, "GET", lab + "/locks").body.find("node") == std::string::npos; }));
            mend();
        }
        INFO("message " << row.message.index() << " of the variant");
        CHECK(outcomes == row.expected);
    }
    CHECK(tried.size() == std::variant_size_v<Message>);
}

TEST_CASE_METHOD(Cast, "a connection with no scene reaches no further than its token") {
    auto otto = join(tokens[2], "");
    otto.send(ListScenes{1});
    CHECK(otto.expect<Scenes>().scenes == std::vector<SceneInfo>{{"other", {.tick_rate = default_tick_rate}}});
    CHECK(must(tokens[2], "GET", "/v1/scenes")["scenes"].size() == 1);
    for (const auto* name : {"lab", "nowhere"}) {
        otto.send(DeleteScene{2, name});
        CHECK(otto.expect<Failure>().error.code == Errc::forbidden);
    }
    otto.send(GetAsset{3, shape});
    CHECK(otto.expect<Failure>().error.code == Errc::not_found);
    otto.send(DeleteScene{4, "other"});
    CHECK(otto.expect<Done>().request == 4);
    otto.send(Heartbeat{});
    CHECK(last_word(otto).code == Errc::unauthorized);
}

TEST_CASE_METHOD(Cast, "only an admin of all scenes creates one by greeting it") {
    const auto everywhere = mint("eve", "editor", "");
    RawPeer{daemon.address()}.hello({.scene = "lab", .create = SceneSettings{}, .token = everywhere});
    RawPeer eve{daemon.address()};
    eve.send(Hello{.version = version, .scene = "new", .create = SceneSettings{}, .token = everywhere});
    CHECK(last_word(eve).code == Errc::forbidden);
    CHECK(ask(admin, "GET", "/v1/scenes/new").status == 404);
    RawPeer{daemon.address()}.hello({.scene = "new", .create = SceneSettings{}, .token = admin});
}

}  // namespace
}  // namespace diorama::testing
