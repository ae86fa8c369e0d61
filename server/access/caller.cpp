#include "server/access/caller.hpp"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "protocol/codec/descriptions.hpp"
#include "protocol/support.hpp"

namespace diorama::server {

struct Caller::Grant {
    explicit Grant(Token token) : token{std::move(token)} {}

    const Token token;
    std::atomic<bool> live = true;
    std::mutex mutex;
    std::vector<std::weak_ptr<const std::function<void()>>> watchers;
};

Error token_revoked() { return {Errc::unauthorized, "the token has been revoked"}; }

Caller::Caller(Token token) : grant_{std::make_shared<Grant>(std::move(token))} {}

Caller Caller::stranger() {
    Caller caller;
    caller.stranger_ = true;
    return caller;
}

Caller Caller::read_only() const {
    Caller caller = *this;
    caller.read_only_ = true;
    return caller;
}

Status Caller::check(const Need& need, std::string_view scene) const {
    if (need.reach == Reach::no_token) return {};
    if (stranger_) return Error{Errc::unauthorized, "this server needs a token, and none was sent"};
    if (grant_ && !grant_->live) return token_revoked();
    if (read_only_ && need.role > Role::viewer) return Error{Errc::forbidden, "this connection asked to be read-only"};
    if (!grant_) return {};

    const Token& token = grant_->token;
    if (!token.scene.empty() && need.reach != Reach::any_token) {
        if (need.reach == Reach::all_scenes) {
            return make_error(Errc::forbidden, "that needs a token for all scenes, and this one is only for {}",
                              quote(token.scene));
        }
        if (!scene.empty() && scene != token.scene) {
            return make_error(Errc::forbidden, "this token is only for the scene {}", quote(token.scene));
        }
    }
    if (token.role < need.role) {
        return make_error(Errc::forbidden, "that needs the role {}, and this token's is {}",
                          protocol::enum_name(need.role), protocol::enum_name(token.role));
    }
    if (need.reach == Reach::whole_scene && token.subtree != root_id) {
        return Error{Errc::forbidden, "that concerns the whole scene, and this token is confined to a subtree"};
    }
    return {};
}

const Token* Caller::token() const { return grant_ ? &grant_->token : nullptr; }

Rights Caller::rights() const {
    DIORAMA_ASSERT(!stranger_);
    Rights rights = grant_ ? Rights{token()->id, token()->role, token()->subtree} : Rights{};
    if (read_only_) rights.role = Role::viewer;
    return rights;
}

bool Caller::covers(const Token& other) const {
    if (!grant_) return !stranger_;
    const Token& own = grant_->token;
    // A node that lies inside the subtree today could be moved out, so only the same subtree will do.
    return other.role <= own.role && (own.scene.empty() || own.scene_uid == other.scene_uid) &&
           (own.subtree == root_id || own.subtree == other.subtree);
}

Caller::Watch Caller::on_revoked(std::function<void()> end) const {
    if (!grant_) return nullptr;
    auto watch = std::make_shared<const std::function<void()>>(std::move(end));
    if (const std::scoped_lock lock{grant_->mutex}; grant_->live) {
        auto& watchers = grant_->watchers;
        if (watchers.size() == watchers.capacity()) std::erase_if(watchers, [](auto& old) { return old.expired(); });
        watchers.push_back(watch);
        return watch;
    }
    (*watch)();
    return nullptr;
}

void Caller::retire() const {
    if (grant_) grant_->live = false;
}

void Caller::revoke() const {
    std::unique_lock lock{grant_->mutex};
    retire();
    const auto watchers = std::exchange(grant_->watchers, {});
    lock.unlock();
    for (const auto& watcher : watchers) {
        if (const auto end = watcher.lock()) (*end)();
    }
}

}  // namespace diorama::server
