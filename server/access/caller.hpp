// Who sent a request, and the one check of whether they may.
#pragma once

#include <functional>
#include <memory>

#include "server/access/need.hpp"
#include "server/rights.hpp"

namespace diorama::server {

/// All of a token but its secret.
struct Token {
    TokenId id{};
    std::string user{};
    Role role = Role::viewer;
    /// Both are empty for all scenes.
    std::string scene{};
    protocol::SceneUid scene_uid{};
    NodeId subtree = root_id;
    /// Microseconds since 1970, in UTC.
    std::int64_t created_us = 0;
    /// The token that made it, if one did.
    TokenId issuer{};
};

/// Copies share the token, and any thread may use one. The default has no token and may do everything, as all callers
/// may where no tokens are needed.
///
///     DIORAMA_LET(caller, tokens.identify(secret));
///     DIORAMA_TRY(caller.check(need::scene(Role::editor), "lab"));
class Caller {
public:
    using Watch = std::shared_ptr<const void>;

    Caller() = default;
    explicit Caller(Token token);
    /// Sent no token where one is needed.
    static Caller stranger();
    /// The same caller, with no more than a viewer's role.
    [[nodiscard]] Caller read_only() const;

    /// Fails with `unauthorized` or `forbidden`. `scene` is the name that the request gives, if it gives one.
    Status check(const Need& need, std::string_view scene = {}) const;
    /// Fails for a stranger, and once the token is revoked. Neither check shows that a scene which was opened by its
    /// name is the one that the token was made for: check_token_fits() does.
    Status check_known() const { return check(need::token()); }

    /// Null if there is none.
    [[nodiscard]] const Token* token() const;
    [[nodiscard]] Rights rights() const;
    [[nodiscard]] bool has_all_scenes() const { return !!check(need::all_scenes(Role::viewer)); }
    /// Empty for all scenes.
    [[nodiscard]] protocol::SceneUid scene_uid() const { return grant_ ? token()->scene_uid : protocol::SceneUid{}; }
    /// The token's user, or with no token the one that the request claims.
    [[nodiscard]] std::string user(const std::string& claimed) const { return grant_ ? token()->user : claimed; }
    /// True if `other` reaches no further than this caller, whatever later happens to the tree.
    [[nodiscard]] bool covers(const Token& other) const;

    /// While the result lives, revoking the token calls `end`, on any thread. If it is revoked already, this calls it.
    [[nodiscard]] Watch on_revoked(std::function<void()> end) const;

private:
    friend class Tokens;
    struct Grant;

    /// From now on every check fails.
    void retire() const;
    /// The same, and calls those who watch.
    void revoke() const;

    std::shared_ptr<Grant> grant_;
    bool stranger_ = false;
    bool read_only_ = false;
};

Error token_revoked();

}  // namespace diorama::server
