#include "server/embed/token_policy.hpp"

#include "server/access/admin_token.hpp"
#include "server/net/network.hpp"

namespace diorama::server {
namespace {

std::filesystem::path admin_token_file(const ServerOptions& options) {
    if (!options.admin_token_file.empty()) return options.admin_token_file;
    if (options.data.empty() || !options.store.empty()) return "diorama-admin-token";
    return std::filesystem::path{options.data} / "admin-token";
}

}  // namespace

Status apply_token_policy(const ServerOptions& options, Tokens& tokens) {
    DIORAMA_LET(on_loopback, is_loopback_address(options.listen));
    if (options.auth == Auth::never) {
        if (on_loopback) return {};
        return make_error(Errc::forbidden, "cannot listen on {} with --no-auth: beyond loopback, tokens are needed",
                          quote(options.listen));
    }
    if (options.auth == Auth::automatic && on_loopback && tokens.empty()) return {};
    tokens.require();
    if (tokens.has_admin()) return {};
    // A daemon of a cluster has had no use for its folder yet. If this fails, so does the file, with the cause.
    std::error_code ignored;
    if (options.admin_token_file.empty()) std::filesystem::create_directories(options.data, ignored);
    return tokens.exclusively(
        [&] { return tokens.has_admin() ? Status{} : write_admin_token(tokens, admin_token_file(options)); });
}

}  // namespace diorama::server
