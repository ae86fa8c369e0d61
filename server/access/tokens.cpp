#include "server/access/tokens.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <diorama/limits.hpp>

#include "protocol/codec/descriptions.hpp"
#include "protocol/support.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server {
namespace {

bool rules_all(const Caller& caller) { return !!caller.check(need::all_scenes(Role::admin)); }

Status check_token_user(const std::string& user) {
    DIORAMA_TRY(check_limit(user.size(), limits::user_name_bytes, "bytes in a user's name"));
    if (user.empty() || !is_utf8(user)) return invalid_field("user", "must be a name, in UTF-8");
    return {};
}

std::int64_t microseconds_since_1970() {
    const auto time = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(time).count();
}

Status commit_one(store::Store& store, const store::Write& write) { return store.commit({&write, 1}); }

struct StoredTokens {
    /// Of the live scenes, and "" for all scenes.
    std::map<protocol::SceneUid, std::string> scene_names{{protocol::SceneUid{}, ""}};
    std::map<TokenId, store::TokenRow> rows{};
};

Result<StoredTokens> read_tokens(store::Store& store) {
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(scenes, snapshot->scenes());
    DIORAMA_LET(rows, snapshot->tokens());
    StoredTokens stored;
    for (auto& scene : scenes) {
        if (scene.live && !scene.name.empty()) stored.scene_names.emplace(scene.uid, std::move(scene.name));
    }
    for (auto& row : rows) {
        if (stored.scene_names.contains(row.scene) && row.role <= Role::admin) stored.rows[row.id] = std::move(row);
    }
    return stored;
}

}  // namespace

Status Tokens::load(store::Store* store) {
    store_ = store;
    return store == nullptr ? Status{} : refresh();
}

Status Tokens::exclusively(const std::function<Status()>& work) {
    if (store_ == nullptr || !store_->shared()) return work();
    return store_->shared()->exclusively([&]() -> Status {
        DIORAMA_TRY(refresh());
        return work();
    });
}

Result<std::unique_ptr<store::Following>> Tokens::follow(std::function<void(TokenId)> on_revoked) {
    if (store_ == nullptr || !store_->shared()) return std::unique_ptr<store::Following>{};
    const auto catch_up = [this, on_revoked = std::move(on_revoked)] { return refresh(on_revoked); };
    auto following = store_->shared()->follow(store::Topic::tokens, catch_up);
    DIORAMA_TRY(catch_up());
    return following;
}

Status Tokens::refresh(const std::function<void(TokenId)>& on_revoked) {
    const std::scoped_lock changing{changing_};
    DIORAMA_LET(stored, read_tokens(*store_));
    std::vector<Caller> revoked;
    std::unique_lock lock{mutex_};
    std::erase_if(entries_, [&](const auto& entry) {
        if (stored.rows.contains(entry.first)) return false;
        const Caller& caller = entry.second.caller;
        caller.retire();
        // For the tokens of a deleted scene, as in forget_scene(), that is all.
        if (stored.scene_names.contains(caller.scene_uid())) revoked.push_back(caller);
        return true;
    });
    for (auto& [id, row] : stored.rows) {
        if (entries_.contains(id)) continue;
        const auto& scene = stored.scene_names.at(row.scene);
        Token token{id, row.user, row.role, scene, row.scene, row.subtree, row.time_us, row.issuer};
        entries_.emplace(id, Entry{Caller{std::move(token)}, std::move(row.digest)});
    }
    lock.unlock();
    for (const Caller& caller : revoked) {
        caller.revoke();
        if (on_revoked) on_revoked(caller.token()->id);
    }
    return {};
}

// The change has been made, so failing now would only lose a new token's text.
void Tokens::await_others() {
    if (store_ == nullptr) return;
    if (const auto known = store::await_others(*store_); !known) {
        spdlog::warn("a change to the tokens may reach other daemons late: {}", known.error().message);
    }
}

bool Tokens::empty() const {
    const std::shared_lock lock{mutex_};
    return entries_.empty();
}

std::size_t Tokens::count_admins() const {
    return std::ranges::count_if(entries_, [](const auto& entry) { return rules_all(entry.second.caller); });
}

bool Tokens::has_admin() const {
    const std::shared_lock lock{mutex_};
    return count_admins() > 0;
}

Result<Caller> Tokens::identify(std::string_view text) const {
    if (!needed_) return Caller{};
    if (text.empty()) return Caller::stranger();
    if (same_digest({text.begin(), text.end()}, relay_key_)) return Caller{}.read_only();
    const std::shared_lock lock{mutex_};
    // The id is public, so only the comparison of digests has anything to hide.
    if (const auto found = entries_.find(id_in(text).value_or(TokenId{})); found != entries_.end()) {
        const auto& [caller, digest, keeping] = found->second;
        if (same_digest(digest_of(text, *caller.token()), digest) && caller.check_known()) return caller;
    }
    return Error{Errc::unauthorized, "the token is wrong, or has been revoked"};
}

std::optional<Caller> Tokens::find(TokenId id) const {
    const std::shared_lock lock{mutex_};
    const auto found = entries_.find(id);
    if (found == entries_.end() || !found->second.caller.check_known()) return std::nullopt;
    return found->second.caller;
}

std::vector<Token> Tokens::list(const Caller& asker) const {
    std::vector<Token> tokens;
    std::shared_lock lock{mutex_};
    for (const auto& [id, entry] : entries_) {
        if (asker.covers(*entry.caller.token())) tokens.push_back(*entry.caller.token());
    }
    lock.unlock();
    std::ranges::stable_sort(tokens, {}, &Token::created_us);
    return tokens;
}

Result<Tokens::Created> Tokens::create(const Caller& issuer, Token token, Keeping keeping,
                                       const std::function<Status(const Created&)>& announce) {
    auto created = add(issuer, std::move(token), keeping, announce);
    if (created) await_others();
    return created;
}

Result<Tokens::Created> Tokens::add(const Caller& issuer, Token token, Keeping keeping,
                                    const std::function<Status(const Created&)>& announce) {
    DIORAMA_TRY(check_token_user(token.user));
    const std::scoped_lock changing{changing_};
    DIORAMA_TRY(issuer.check(need::token(Role::admin)));
    if (!issuer.covers(token)) {
        return Error{Errc::forbidden, "a token can make tokens only for its own scene and its own subtree"};
    }
    DIORAMA_LET(secret, draw_secret());
    {
        const std::shared_lock lock{mutex_};
        DIORAMA_TRY(check_limit(entries_.size() + 1, limits::tokens, "tokens"));
        if (entries_.contains(secret.id)) return Error{Errc::unavailable, "the token's id was taken; try again"};
    }
    token.id = secret.id;
    token.created_us = microseconds_since_1970();
    token.issuer = issuer.rights().token;
    Created created{token, std::move(secret.text)};
    if (announce) DIORAMA_TRY(announce(created));

    if (store_ == nullptr) keeping = Keeping::in_memory;
    // Any daemon may be shown the token, and in a shared store even a scene in memory has a row to drop it with.
    if (store_ != nullptr && store_->shared()) keeping = Keeping::stored;
    Entry entry{Caller{token}, digest_of(created.text, token), keeping};
    if (keeping == Keeping::stored) {
        DIORAMA_TRY(commit_one(*store_, store::TokenRow{token.id, entry.digest, token.user, token.role, token.scene_uid,
                                                        token.subtree, token.created_us, token.issuer}));
    }
    const std::scoped_lock lock{mutex_};
    if (deleted_scenes_.contains(token.scene_uid)) {
        return make_error(Errc::not_found, "the scene {} was deleted", quote(token.scene));
    }
    entries_.emplace(token.id, std::move(entry));
    spdlog::info("made token {}, for {} as {} of {}", raw(token.id), quote(token.user), protocol::enum_name(token.role),
                 token.scene.empty() ? "all scenes" : quote(token.scene));
    return created;
}

Result<Tokens::Entry> Tokens::revocable(const Caller& asker, TokenId id) const {
    DIORAMA_TRY(asker.check(need::token(Role::admin)));
    const std::shared_lock lock{mutex_};
    const auto found = entries_.find(id);
    if (found == entries_.end() || !asker.covers(*found->second.caller.token())) {
        return make_error(Errc::not_found, "there is no token {}", raw(id));
    }
    if (rules_all(found->second.caller) && count_admins() == 1) {
        return Error{Errc::conflict, "that is the last admin token for all scenes; make another first"};
    }
    return found->second;
}

Status Tokens::revoke(const Caller& asker, TokenId id) {
    DIORAMA_TRY(remove(asker, id));
    await_others();
    return {};
}

Status Tokens::remove(const Caller& asker, TokenId id) {
    const std::scoped_lock changing{changing_};
    DIORAMA_LET(entry, revocable(asker, id));
    entry.caller.revoke();
    if (entry.keeping == Keeping::stored) DIORAMA_TRY(commit_one(*store_, store::DropToken{id}));
    const std::scoped_lock lock{mutex_};
    entries_.erase(id);
    spdlog::info("revoked token {}", raw(id));
    return {};
}

void Tokens::forget_scene(protocol::SceneUid scene) {
    const std::scoped_lock lock{mutex_};
    if (needed_) deleted_scenes_.insert(scene);
    std::erase_if(entries_, [scene](const auto& entry) {
        const Caller& caller = entry.second.caller;
        if (caller.scene_uid() == scene) caller.retire();
        return caller.scene_uid() == scene;
    });
}

}  // namespace diorama::server
