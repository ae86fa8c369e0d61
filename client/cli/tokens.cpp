// Commands on tokens, over HTTP.
#include <diorama/json.hpp>
#include <nlohmann/json.hpp>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

Result<nlohmann::json> member_of(const std::string& reply, const char* key) {
    const auto body = nlohmann::json::parse(reply, nullptr, false);
    if (body.contains(key)) return body[key];
    return make_error(Errc::malformed, "the server's answer has no {}", quote(key));
}

std::string token_field(const nlohmann::json& token, const char* key, const char* if_null = "-") {
    const auto value = token.contains(key) ? token[key] : nlohmann::json{};
    if (value.is_null()) return if_null;
    return value.is_string() ? value.get<std::string>() : value.dump();
}

/// A whole token will do, and only its id is sent: a URL is no place for a secret.
Result<std::string> token_id_in(std::string word) {
    constexpr std::string_view prefix = "dio_";
    if (word.starts_with(prefix)) word = word.substr(prefix.size(), word.rfind('_') - prefix.size());
    if (!word.empty() && word.find_first_not_of("0123456789") == std::string::npos) return word;
    return invalid("that is not a token's id; `diorama token list` shows them");
}

}  // namespace

Status create_token(Context& context, const Arguments& arguments) {
    auto body = fmt::format(R"({{"user":{},"role":{})", json_string(arguments.name), json_string(arguments.role));
    if (!arguments.scene.empty()) body += R"(,"scene":)" + json_string(arguments.scene);
    if (!arguments.node.empty()) {
        const auto id = to_ref(arguments.node).id;
        body += R"(,"subtree":)" + (id ? std::to_string(raw(*id)) : json_string(arguments.node));
    }
    DIORAMA_LET(reply, context.request({"POST", "/v1/tokens", body + '}'}));
    DIORAMA_LET(token, member_of(reply, "token"));
    context.print(token.is_string() ? token.get<std::string>() : token.dump(), reply);
    return {};
}

Status list_tokens(Context& context, const Arguments& arguments) {
    const auto query = arguments.scene.empty() ? "" : "?scene=" + client::url_encoded(arguments.scene);
    DIORAMA_LET(reply, context.request({"GET", "/v1/tokens" + query}));
    if (context.options().json) {
        print_json(reply);
        return {};
    }
    DIORAMA_LET(tokens, member_of(reply, "tokens"));
    for (const auto& token : tokens) {
        const auto subtree = token_field(token, "subtree", "");
        print_text(fmt::format("{:>16}  {}  {:<12}  {:<6}  {}{}", token_field(token, "id"),
                               token_field(token, "created"), token_field(token, "user"), token_field(token, "role"),
                               token_field(token, "scene", "(all scenes)"), subtree.empty() ? "" : " #" + subtree));
    }
    return {};
}

Status revoke_token(Context& context, const Arguments& arguments) {
    DIORAMA_LET(id, token_id_in(arguments.name));
    DIORAMA_LET(reply, context.request({"DELETE", "/v1/tokens/" + id}));
    context.print("revoked " + id, reply);
    return {};
}

}  // namespace diorama::cli
