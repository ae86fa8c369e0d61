#include "server/asset_service/asset_rights.hpp"

#include <spdlog/spdlog.h>

#include "server/access/excerpt.hpp"
#include "server/host/scene_checks.hpp"
#include "server/owner/asset_uses.hpp"
#include "server/owner/scene_owner.hpp"
#include "server/store/shared_store.hpp"

namespace diorama::server {
namespace {

Result<std::vector<AssetId>> attached_in(store::Store& store, protocol::SceneUid scene) {
    DIORAMA_LET(snapshot, store.read());
    return snapshot->attached_assets(scene);
}

std::set<AssetId> attached_below(const protocol::SceneState& state, Slot top) {
    AssetUses uses;
    state.walk(top, [&](Slot slot) {
        uses.add(*state.entities[slot]);
        return true;
    });
    return std::move(uses.attached);
}

/// They were in the subtree as the batch began, and it may be putting them back elsewhere.
std::set<AssetId> removed_by_open_batch(const Editor& editor) {
    AssetUses uses;
    for (const auto& dead : editor.dead_values()) uses.add(*dead.entities);
    for (const auto& entities : editor.old_values().entities.values) uses.add(*entities);
    return std::move(uses.attached);
}

/// The library refuses bytes that only claim to be a surface.
std::vector<AssetId> images_named_by(const Bytes& bytes) {
    if (kind_of(bytes) != AssetKind::surface) return {};
    const auto surface = decode_surface(bytes);
    return surface ? surface->images() : std::vector<AssetId>{};
}

}  // namespace

template <class Key>
void AssetRights::learn(std::map<Key, Ids>& sets, Key key, const auto& ids) {
    Ids learnt{ids.begin(), ids.end()};
    for (const AssetId& id : ids) {
        if (const auto info = library_.info(id)) learnt.insert(info->refers_to.begin(), info->refers_to.end());
    }
    if (learnt.empty()) return;
    const std::scoped_lock lock{mutex_};
    sets[key].merge(learnt);
}

Status AssetRights::load() {
    if (store_ == nullptr || !tokens_.needed()) return {};
    DIORAMA_LET(snapshot, store_->read());
    DIORAMA_LET(holdings, snapshot->holdings());
    add_holdings(holdings);
    return {};
}

void AssetRights::add_holdings(const std::vector<store::Holding>& holdings) {
    for (const auto& [token, asset] : holdings) learn(by_token_, token, std::span{&asset, 1});
}

void AssetRights::guard(protocol::SceneUid scene, Authority& authority) {
    authority.check_assets_with([this, scene, &authority](const Entity& entity, const Rights& rights) {
        return tokens_.needed() ? check_attachment(scene, authority, entity, rights) : library_.check(entity);
    });
    learn_past(scene);
}

void AssetRights::learn_past(protocol::SceneUid scene) {
    if (store_ == nullptr || !tokens_.needed()) return;
    if (const auto used = attached_in(*store_, scene)) {
        learn(by_scene_, scene, *used);
    } else {
        spdlog::warn("cannot learn which assets a scene has used: {}", used.error().message);
    }
}

Status AssetRights::check_attachment(protocol::SceneUid scene, Authority& authority, const Entity& entity,
                                     const Rights& rights) {
    const auto caller = rights.token == TokenId{} ? Caller{} : tokens_.find(rights.token);
    if (!caller) return token_revoked();
    std::vector<AssetId> named;
    Status outcome;
    protocol::for_each_asset(entity, [&](const protocol::AssetReference& reference) {
        named.push_back(reference.id);
        if (!outcome || known_to_allow(*caller, reference.id)) return;
        // A batch searches at most twice: what one search misses, the batch is refused for.
        if (const auto top = top_of(authority.scene(), rights); top && rights.confined()) {
            learn(by_token_, rights.token, attached_below(authority.scene().state(), *top));
            learn(by_token_, rights.token, removed_by_open_batch(authority.editor()));
        }
        if (!known_to_allow(*caller, reference.id)) outcome = no_such_asset(reference.id).in_field(reference.field);
    });
    DIORAMA_TRY(std::move(outcome));
    DIORAMA_TRY(library_.check(entity));
    learn(by_scene_, scene, named);
    return {};
}

bool AssetRights::known_to_allow(const Caller& caller, const AssetId& id) const {
    if (caller.has_all_scenes()) return true;
    const auto has = [&id](const auto& sets, auto key) {
        const auto found = sets.find(key);
        return found != sets.end() && found->second.contains(id);
    };
    const Rights rights = caller.rights();
    const std::scoped_lock lock{mutex_};
    return has(by_token_, rights.token) || (!rights.confined() && has(by_scene_, caller.scene_uid()));
}

Status AssetRights::check_all(const Caller& caller, const std::vector<AssetId>& ids) const {
    DIORAMA_TRY(caller.check_known());
    for (const AssetId& id : ids) {
        if (!known_to_allow(caller, id)) return no_such_asset(id);
    }
    return {};
}

void AssetRights::when_allowed(Directory& directory, const Caller& caller, std::vector<AssetId> ids,
                               std::function<void(Status)> then) {
    const auto known = check_all(caller, ids);
    const auto decide = [this, caller, ids = std::move(ids), then = std::move(then)](const Status& searched = {}) {
        then(searched ? check_all(caller, ids) : searched);
    };
    if (known || known.error().code == Errc::unauthorized) return directory.work(decide);

    directory.open(caller.token()->scene, {}, [this, &directory, caller, decide](const Result<SharedLease>& lease) {
        if (!lease) {
            // Another daemon may be running it.
            return directory.work([this, caller, decide] {
                if (!caller.rights().confined()) learn_past(caller.scene_uid());
                decide();
            });
        }
        (*lease)->post([this, &directory, caller, decide, held = *lease](SceneOwner& owner) {
            owner.when_at({}, [this, &directory, &owner, caller, decide, held](const Status& current) {
                const Status fits = current ? check_token_fits(caller, owner.uid()) : current;
                if (!fits) return directory.work([decide, fits] { decide(fits); });
                directory.work([search = plan_search(owner, caller.rights()), decide] {
                    search();
                    decide();
                });
            });
        });
    });
}

std::function<void()> AssetRights::plan_search(SceneOwner& owner, const Rights& rights) {
    auto& scene = owner.authority().scene();
    const auto top = top_of(scene, rights);
    // An owner completed the scene's set as it loaded it, and has seen each attachment since. A relay has done neither.
    if (!top || (!rights.confined() && !owner.is_copy())) return [] {};
    return [this, rights, uid = owner.uid(), state = scene.pin(), top = *top] {
        if (rights.confined()) return learn(by_token_, rights.token, attached_below(state, top));
        learn(by_scene_, uid, attached_below(state, top));
        learn_past(uid);
    };
}

Result<std::vector<AssetId>> AssetRights::put(const Caller& caller, std::vector<Bytes> assets) {
    DIORAMA_LET(ids, library_.put_all(std::move(assets)));
    if (caller.has_all_scenes()) return std::move(ids);
    const TokenId token = caller.rights().token;
    // It is stored, so that a batch or a timer can still use the asset after a restart.
    std::vector<store::Write> holdings;
    holdings.reserve(ids.size());
    for (const AssetId& id : ids) holdings.emplace_back(store::Holding{token, id});
    if (store_ != nullptr) {
        DIORAMA_TRY(store_->commit(holdings));
        DIORAMA_TRY(store::await_others(*store_));
    }
    learn(by_token_, token, ids);
    return std::move(ids);
}

void AssetRights::upload(Directory& directory, const Caller& caller, Bytes bytes, Directory::Done<AssetId> done) {
    auto images = caller.has_all_scenes() ? std::vector<AssetId>{} : images_named_by(bytes);
    const auto asset = std::make_shared<std::vector<Bytes>>(1);
    asset->front() = std::move(bytes);
    when_allowed(directory, caller, std::move(images), [this, caller, asset, done = std::move(done)](Status allowed) {
        if (!allowed) return done(std::move(allowed).error().in_field("image"));
        auto ids = put(caller, std::move(*asset));
        ids ? done(ids->front()) : done(std::move(ids).error());
    });
}

void AssetRights::forget_scene(protocol::SceneUid scene) {
    const std::scoped_lock lock{mutex_};
    by_scene_.erase(scene);
}

void AssetRights::prune() {
    const auto collected = [this](const AssetId& id) { return !library_.info(id); };
    const std::scoped_lock lock{mutex_};
    std::erase_if(by_token_, [this](const auto& entry) { return !tokens_.find(entry.first); });
    for (auto& [token, ids] : by_token_) std::erase_if(ids, collected);
    for (auto& [scene, ids] : by_scene_) std::erase_if(ids, collected);
}

}  // namespace diorama::server
