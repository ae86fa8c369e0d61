// The tokens of one server.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "server/access/secrets.hpp"

namespace diorama::server {

namespace store {
class Following;
class Store;
}  // namespace store

/// Any thread may call it. Only what comes before any request, create() and revoke() wait for the disk. As it is
/// constructed, it needs none.
class Tokens {
public:
    struct Created {
        Token token;
        /// The only copy.
        std::string text;
    };
    enum class Keeping : std::uint8_t { stored, in_memory };

    // Before any request.

    /// With no store, tokens end with the server.
    Status load(store::Store* store);
    /// Runs `work` with the latest tokens, while no other daemon of the store runs any.
    Status exclusively(const std::function<Status()>& work);
    /// While the result lives, this takes in what other daemons create and revoke. It is null if there are none.
    Result<std::unique_ptr<store::Following>> follow(std::function<void(TokenId)> on_revoked);
    void require() { needed_ = true; }
    /// Whoever gives a cluster's key as a token is a viewer of all scenes. Relays follow scenes with it.
    void admit_relays(std::string_view key) { relay_key_.assign(key.begin(), key.end()); }

    [[nodiscard]] bool needed() const { return needed_; }
    [[nodiscard]] bool empty() const;
    /// True if a token is an admin of all scenes.
    [[nodiscard]] bool has_admin() const;

    /// An empty text is a stranger's. Any other that is no living token is `unauthorized`.
    Result<Caller> identify(std::string_view text) const;
    /// Nothing once it is revoked.
    [[nodiscard]] std::optional<Caller> find(TokenId id) const;
    /// Those that `asker` covers, the oldest first.
    [[nodiscard]] std::vector<Token> list(const Caller& asker) const;

    // These two return once every daemon of the store knows.

    /// Fills in the token's id, time and issuer. `announce` is given the result before the token counts, and can fail.
    Result<Created> create(const Caller& issuer, Token token, Keeping keeping = Keeping::stored,
                           const std::function<Status(const Created&)>& announce = {});
    /// If the store fails, the token still stops working until the next start, and stays listed for another try.
    Status revoke(const Caller& asker, TokenId id);

    /// Retires the tokens of a deleted scene, whose rows went with it. The scene has ended its own connections, and
    /// others end at their next message: one of them may still be owed the answer to the deletion.
    void forget_scene(protocol::SceneUid scene);

private:
    struct Entry {
        Caller caller;
        Digest digest;
        Keeping keeping = Keeping::stored;
    };

    /// Takes in the store's tokens.
    Status refresh(const std::function<void(TokenId)>& on_revoked = {});
    Result<Created> add(const Caller& issuer, Token token, Keeping keeping,
                        const std::function<Status(const Created&)>& announce);
    Status remove(const Caller& asker, TokenId id);
    void await_others();
    [[nodiscard]] std::size_t count_admins() const;
    Result<Entry> revocable(const Caller& asker, TokenId id) const;

    store::Store* store_ = nullptr;
    bool needed_ = false;
    Digest relay_key_;
    /// Held over a change and its commit. Readers never wait for it.
    std::mutex changing_;
    mutable std::shared_mutex mutex_;
    std::map<TokenId, Entry> entries_;
    /// So that a token which was being made as its scene was deleted does not outlive it.
    std::set<protocol::SceneUid> deleted_scenes_;
};

/// What a first start, and `dioramad admin-token`, make.
inline Token admin_token() { return {.user = "admin", .role = Role::admin}; }

}  // namespace diorama::server
