// Which assets a token for one scene may use. To know a hash is not to have a right to its asset.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "protocol/model/scene_state.hpp"
#include "server/access/tokens.hpp"
#include "server/assets/library.hpp"
#include "server/host/directory.hpp"

namespace diorama::server {

namespace store {
struct Holding;
}

/// A token may use what it has shown the bytes of, and what it can see in use: in its scene's past or present, or if it
/// is confined, in its subtree. Any other asset is `not_found`, just as one that the server lacks.
/// Any thread may call it. It must outlive the directory's threads.
class AssetRights {
public:
    /// `store` is null if there is none.
    AssetRights(AssetLibrary& library, const Tokens& tokens, store::Store* store)
        : library_{library}, tokens_{tokens}, store_{store} {}

    [[nodiscard]] AssetLibrary& library() const { return library_; }

    // These wait for the disk.

    /// Before any request.
    Status load();
    /// Gives a scene that is about to run its check of assets.
    void guard(protocol::SceneUid scene, Authority& authority);
    /// As AssetLibrary::put_all(), and the caller may use them from then on. It must have a right to a surface's
    /// images.
    Result<std::vector<AssetId>> put(const Caller& caller, std::vector<Bytes> assets);

    // These do not.

    /// Calls `then` on a worker, with the first refusal if there is one.
    void when_allowed(Directory& directory, const Caller& caller, std::vector<AssetId> ids,
                      std::function<void(Status)> then);
    /// On a worker. Checks and keeps one upload, and calls `done` on a worker.
    void upload(Directory& directory, const Caller& caller, Bytes bytes, Directory::Done<AssetId> done);
    /// False may only mean that its scene has yet to be searched.
    [[nodiscard]] bool known_to_allow(const Caller& caller, const AssetId& id) const;

    void add_holdings(const std::vector<store::Holding>& holdings);
    void forget_scene(protocol::SceneUid scene);
    /// Forgets assets that have been collected, and tokens that have been revoked.
    void prune();

private:
    using Ids = std::set<AssetId>;

    [[nodiscard]] Status check_all(const Caller& caller, const std::vector<AssetId>& ids) const;
    void learn_past(protocol::SceneUid scene);
    Status check_attachment(protocol::SceneUid scene, Authority& authority, const Entity& entity, const Rights& rights);
    /// On the scene's thread. The result, for a worker to run, learns whatever else `rights` can see in use.
    std::function<void()> plan_search(SceneOwner& owner, const Rights& rights);
    /// Adds them, and the images of those that are surfaces, to one of the sets below.
    template <class Key>
    void learn(std::map<Key, Ids>& sets, Key key, const auto& ids);

    AssetLibrary& library_;
    const Tokens& tokens_;
    store::Store* store_;

    mutable std::mutex mutex_;
    std::map<TokenId, Ids> by_token_;
    /// Complete for each scene that this daemon owns and has loaded.
    std::map<protocol::SceneUid, Ids> by_scene_;
};

}  // namespace diorama::server
