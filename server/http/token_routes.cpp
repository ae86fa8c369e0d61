#include <fmt/format.h>

#include <diorama/json.hpp>
#include <nlohmann/json.hpp>

#include "protocol/codec/descriptions.hpp"
#include "server/access/excerpt.hpp"
#include "server/history/history_json.hpp"
#include "server/http/routes.hpp"
#include "server/http/scene_calls.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// In a cluster it is read on a network thread.
constexpr std::size_t token_request_bytes_max = limits::mebibyte;

struct TokenRequest {
    std::optional<std::string> user{};
    std::optional<Role> role{};
    std::optional<std::string> scene{};
    std::optional<NodeRef> subtree{};
};

Status read_token_member(TokenRequest& request, const std::string& key, const protocol::Json& value) {
    if (key != "user" && key != "role" && key != "scene" && key != "subtree") {
        return invalid(fmt::format("unknown field {}", quote(key)));
    }
    if (value.is_null()) return {};
    if (key == "subtree" && value.is_number_unsigned()) {
        request.subtree = NodeId{value.get<std::uint64_t>()};
        return {};
    }
    // An unset variable in a script must not make a token that reaches further than was meant.
    const auto text = value.is_string() ? value.get<std::string>() : "";
    if (text.empty()) return invalid_field(key, "must be a string, and not an empty one");
    if (key == "user") request.user = text;
    if (key == "scene") request.scene = text;
    if (key == "subtree") request.subtree = text;
    if (key != "role") return {};
    request.role = protocol::enum_from_name<Role>(text);
    return request.role ? Status{} : invalid_field("role", "must be viewer, editor or admin");
}

std::string id_or_null(auto id) { return raw(id) == 0 ? "null" : fmt::to_string(raw(id)); }
std::string text_or_null(std::string_view text) { return text.empty() ? "null" : json_string(text); }

std::string rights_members(const Token& token, std::string_view role) {
    return fmt::format(R"("id":{},"user":{},"role":{},"scene":{},"subtree":{})", id_or_null(token.id),
                       text_or_null(token.user), text_or_null(role), text_or_null(token.scene),
                       id_or_null(token.subtree));
}

std::string token_members(const Token& token) {
    return fmt::format(R"({},"created":"{}","issuer":{})", rights_members(token, protocol::enum_name(token.role)),
                       time_text(token.created_us), id_or_null(token.issuer));
}

Status describe_caller(const Tokens& tokens, const SharedCall& call) {
    // The router lets a wrong token through to a route that needs none, and this one should tell of it.
    DIORAMA_LET(caller, tokens.identify(call->request().peer.token));
    const Token token = caller.token() ? *caller.token() : Token{.role = Role::admin};
    const std::string_view role = caller.check_known() ? protocol::enum_name(token.role) : "";
    call->reply(
        json_response(fmt::format(R"({{"tokens_needed":{},{}}})", tokens.needed(), rights_members(token, role))));
    return {};
}

Result<HttpResponse> issue(Tokens& tokens, const Caller& issuer, Token token, Tokens::Keeping keeping) {
    DIORAMA_LET(created, tokens.create(issuer, std::move(token), keeping));
    return json_response(fmt::format(R"({{"token":"{}",{}}})", created.text, token_members(created.token)));
}

/// On the scene's thread.
Result<Token> for_scene(Token token, SceneOwner& owner, const Rights& issuer, const std::optional<NodeRef>& subtree) {
    token.scene = owner.info().name;
    token.scene_uid = owner.uid();
    if (!subtree) return token;
    auto& scene = owner.authority().scene();
    auto top = resolve_for(scene, issuer, *subtree);
    if (!top) return std::move(top).error().in_field("subtree");
    token.subtree = scene.state().ids[*top];
    return token;
}

Result<TokenRequest> read_token_request(const std::string& body) {
    DIORAMA_TRY(check_limit(body.size(), token_request_bytes_max, "bytes in a request for a token"));
    TokenRequest request;
    DIORAMA_TRY(read_members(body, std::bind_front(read_token_member, std::ref(request))));
    return request;
}

Status create_token(Directory& directory, Tokens& tokens, const SharedCall& call) {
    DIORAMA_LET(request, read_token_request(call->body()));
    if (!request.user) return invalid_field("user", "is required");
    if (!request.role) return invalid_field("role", "is required");
    const Token token{.user = *request.user, .role = *request.role};
    if (!request.scene) {
        if (request.subtree) return invalid_field("subtree", "needs a scene");
        call->reply(issue(tokens, call->caller(), token, Tokens::Keeping::stored));
        return {};
    }
    DIORAMA_TRY(call->caller().check(need::scene(Role::admin), *request.scene));
    on_scene(directory, *request.scene, call, [&, call, token, subtree = request.subtree](SceneOwner& owner) -> Status {
        DIORAMA_LET(bound, for_scene(token, owner, call->caller().rights(), subtree));
        const auto keeping = owner.info().settings.in_memory ? Tokens::Keeping::in_memory : Tokens::Keeping::stored;
        // After a crash, the id of a node that was not yet durable would stand for nothing.
        owner.when_durable([&, call, bound, keeping](const Status& durable) {
            if (!durable) return call->reply(durable.error());
            directory.work([&, call, bound, keeping] { call->reply(issue(tokens, call->caller(), bound, keeping)); });
        });
        return {};
    });
    return {};
}

Status list_tokens(Directory& /*directory*/, Tokens& tokens, const SharedCall& call) {
    const auto scene = call->value("scene");
    std::vector<std::string> listed;
    for (const Token& token : tokens.list(call->caller())) {
        if (!scene || token.scene == *scene) listed.push_back(fmt::format("{{{}}}", token_members(token)));
    }
    call->reply(json_response(fmt::format(R"({{"tokens":[{}]}})", fmt::join(listed, ","))));
    return {};
}

Status revoke_token(Directory& directory, Tokens& tokens, const SharedCall& call) {
    // The usual message would repeat the text, which may be a whole token.
    const auto number = call->number("id");
    if (!number) return invalid_field("id", "must be a token's id, which is a whole number");
    const TokenId id{number->value_or(0)};
    const bool lived = tokens.find(id).has_value();
    auto revoked = tokens.revoke(call->caller(), id);
    // A scene that is not loaded drops the token's timers when it next is.
    if (lived && !tokens.find(id)) directory.post_to_loaded([id](SceneOwner& owner) { owner.revoke(id); });
    if (revoked) call->reply(json_response(fmt::format(R"({{"revoked":{}}})", raw(id))));
    return revoked;
}

}  // namespace

std::string scene_of_new_token(const std::string& body) {
    const auto request = read_token_request(body);
    return request ? request->scene.value_or("") : "";
}

void add_token_routes(Router& router, Directory& directory, Tokens& tokens) {
    const auto add = [&](Route route, Status (*handle)(Directory&, Tokens&, const SharedCall&)) {
        router.add(std::move(route), [&directory, &tokens, handle](const SharedCall& call) -> Status {
            if (tokens.needed()) return handle(directory, tokens, call);
            return Error{Errc::conflict, "this server needs no tokens; start it with --auth"};
        });
    };
    constexpr Need admin = need::token(Role::admin);
    router.add({"GET", "/v1/me", need::nothing}, std::bind_front(describe_caller, std::cref(tokens)));
    add({"GET", "/v1/tokens", admin, {"scene"}}, list_tokens);
    add({"POST", "/v1/tokens", admin}, create_token);
    add({"DELETE", "/v1/tokens/{id}", admin}, revoke_token);
}

}  // namespace diorama::server
