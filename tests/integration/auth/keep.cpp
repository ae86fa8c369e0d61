#include "tests/integration/auth/keep.hpp"

#include <fstream>
#include <sstream>

namespace diorama::testing {
namespace {

constexpr auto furniture = R"([
    {"op": "create", "name": "hall", "position": [10, 0, 0], "metadata": {"note": "SECRET of the ancestor"}},
    {"op": "attach", "node": "hall", "entity": {"type": "mesh", "shape": "box", "size": [50, 0.1, 0.1]}},
    {"op": "create", "name": "stand", "parent": "hall", "position": [0, 5, 0]},
    {"op": "create", "name": "vase", "parent": "stand"},
    {"op": "attach", "node": "vase", "entity": {"type": "mesh", "shape": "box", "material": {"color": [1, 0, 0, 1]}}},
    {"op": "create", "name": "eye", "parent": "stand", "position": [0, 0, 5]},
    {"op": "create", "name": "SECRET-screen", "parent": "hall", "position": [0, 5, 3]},
    {"op": "attach", "node": "SECRET-screen", "entity": {"type": "mesh", "shape": "box", "size": [9, 9, 0.1]}},
    {"op": "create", "name": "SECRET-lamp", "position": [10, 5, 2]},
    {"op": "attach", "node": "SECRET-lamp", "entity": {"type": "light", "kind": "point", "color": [0, 1, 0, 1]}},
    {"op": "create", "name": "vault", "metadata": {"code": "SECRET"}},
    {"op": "create", "name": "vase", "parent": "vault"},
    {"op": "set", "node": "/", "metadata": {"owner": "SECRET of the root"}},
    {"op": "add_clip", "name": "SECRET-dance", "length": 1, "tracks": [
        {"node": "/hall/stand/vase", "keys": [{"time": 0, "position": [0, 0, 0]}]},
        {"node": "vault", "keys": [{"time": 0, "position": [1, 1, 1]}]}]}])";

Arguments guarded(Arguments flags) {
    flags.insert(flags.end(), {"--auth", "--log-level", "trace"});
    return flags;
}

}  // namespace

std::string read_file(const std::string& path) {
    std::stringstream text;
    text << std::ifstream{path, std::ios::binary}.rdbuf();
    return text.str();
}

std::string read_token(const std::string& path) {
    const auto text = read_file(path);
    return text.substr(0, text.find('\n'));
}

std::string id_of(const std::string& token) {
    const auto start = token.find('_') + 1;
    return token.substr(start, token.rfind('_') - start);
}

Error last_word(RawPeer& peer) {
    std::optional<Error> reason;
    while (const auto message = peer.receive()) {
        const auto* failure = std::get_if<protocol::Failure>(&*message);
        if (failure != nullptr && failure->request == 0 && !reason) reason = failure->error;
    }
    return reason.value_or(Error{Errc::unavailable, "the connection ended with no reason"});
}

Keep::Keep(Arguments flags) : daemon{guarded(std::move(flags))}, admin{read_token(daemon.data_dir() + "/admin-token")} {
    furnish();
    must(admin, "PUT", "/v1/scenes/other");
}

void Keep::furnish() {
    must(admin, "PUT", lab, R"({"clock": "manual"})");
    apply(admin, furniture);
}

HttpAnswer Keep::ask(const std::string& token, std::string_view method, std::string_view target,
                     std::string_view body) const {
    return daemon.request(method, target, body, {{"authorization", token.empty() ? "" : "Bearer " + token}});
}

Json Keep::must(const std::string& token, std::string_view method, std::string_view target,
                std::string_view body) const {
    const auto answer = ask(token, method, target, body);
    INFO(method << ' ' << target << ": " << answer.body);
    REQUIRE(answer.status == 200);
    return answer.json();
}

std::string Keep::mint(const std::string& user, const std::string& role, const std::string& scene,
                       const std::string& subtree) const {
    Json wanted{{"user", user}, {"role", role}};
    if (!scene.empty()) wanted["scene"] = scene;
    if (!subtree.empty()) wanted["subtree"] = subtree;
    return must(admin, "POST", "/v1/tokens", wanted.dump())["token"];
}

RawPeer Keep::join(const std::string& token, const std::string& scene, Transport transport) const {
    RawPeer peer{daemon.address(), transport};
    peer.hello({.scene = scene, .token = token});
    return peer;
}

std::uint64_t Keep::node_id(const std::string& name) const { return must(admin, "GET", lab + "/nodes/" + name)["id"]; }

std::vector<std::string> Keep::names(const std::string& token) const {
    const auto listing = must(token, "GET", lab + "/nodes");
    std::vector<std::string> found;
    for (const auto& node : listing["nodes"]) found.push_back(node["name"]);
    return found;
}

}  // namespace diorama::testing
