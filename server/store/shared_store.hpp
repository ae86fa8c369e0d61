// A store that several daemons share: who they are, which of them owns each scene, and what has changed.
#pragma once

#include <chrono>
#include <functional>

#include "server/store/store.hpp"

namespace diorama::server::store {

/// Each join() gives a new one. 0 is nobody.
enum class MemberId : std::uint64_t {};

enum class MemberRole : std::uint8_t {
    owner,
    relay,
    render,
    tool,  ///< A command such as `dioramad move`. It holds scenes, but has no URL and serves nobody.
};

struct Member {
    std::string url{};
    MemberRole role = MemberRole::owner;
    std::uint64_t load = 0;
    std::string version{};

    // The store keeps these, and ignores them in join() and renew().
    MemberId id{};
    bool draining = false;
    std::chrono::milliseconds lease_left{};
};

struct Ownership {
    SceneRow scene{};
    /// Nobody, if the scene has no owner or its owner's lease has ended.
    MemberId owner{};
    /// It should be running. A claim sets this, and only a release clears it, so it outlasts an owner that dies.
    bool wanted = false;

    bool operator==(const Ownership&) const = default;
};

/// A cluster at one moment.
struct Census {
    /// Those whose leases last, by id.
    std::vector<Member> members;
    /// The live scenes that have an owner or are wanted, by name.
    std::vector<Ownership> scenes;
};

enum class Topic : std::uint8_t {
    members,  ///< One joined, left, or began to drain. Neither a new load nor a lease that runs out is a change.
    owners,   ///< A scene was created, deleted, claimed or released.
    tokens,
    assets,  ///< Holdings too.
};

/// Its destructor ends the calls, and waits for one that is running.
class Following {
public:
    virtual ~Following() = default;
};

class SharedAssets;

/// Any thread may call it, and every call waits for the database, though never for ever. After `unavailable` the call
/// may still have taken effect, and may be repeated.
///
/// A commit that writes to a scene which this member has not created or claimed, or has since lost, fails as a whole
/// with an error that is_fenced().
class SharedStore : public Store {
public:
    SharedStore* shared() final { return this; }

    /// Becomes a new member, which owns nothing, in place of any that it was. The lease runs on the database's clock,
    /// from some moment during the call. Followers have caught up when it returns.
    virtual Result<MemberId> join(const Member& self, std::chrono::milliseconds lease) = 0;
    /// Success means that no scene has been taken from this member, even if its lease had run out. Otherwise it fails
    /// with `expired`, and the member must join again. It waits for no commit, and gives up after about `lease`.
    virtual Status renew(const Member& self, std::chrono::milliseconds lease) = 0;
    /// Its scenes are left with no owner.
    virtual Status leave() = 0;
    /// Of any member. Fails with `not_found`.
    virtual Status set_draining(MemberId member, bool draining) = 0;

    virtual Result<Census> census() = 0;
    /// Of the live scene with that name. Fails with `not_found`.
    virtual Result<Ownership> ownership(const std::string& name) = 0;

    /// Takes the scene and raises its epoch, unless another member's lease on it lasts. Either way it returns who owns
    /// it now. An owner whose lease has ended loses all its scenes at once. Open the scene's journal afterwards: one
    /// that was opened before is fenced. Fails with `not_found`, or with `expired` if this member's lease has ended.
    virtual Result<Ownership> claim(SceneUid scene) = 0;
    /// Leaves those of the scenes that this member owns with no owner.
    virtual Status release(std::span<const SceneUid> scenes, bool wanted) = 0;

    /// Calls `refresh` on the store's own thread after each change, whoever made it, and again until it succeeds.
    /// Changes may share a call. It may wait for the database, but must not join(), follow() or await_members().
    [[nodiscard]] virtual std::unique_ptr<Following> follow(Topic topic, std::function<Status()> refresh) = 0;
    /// Returns once the followers of every member whose lease lasts have been refreshed with all changes so far.
    virtual Status await_members() = 0;

    /// Runs `work` while no other daemon runs any. It needs no membership.
    virtual Status exclusively(const std::function<Status()>& work) = 0;

    // These do not wait.

    /// As of the last join().
    [[nodiscard]] virtual MemberId self() const = 0;
    /// 64 random hexadecimal digits, which only those who can read the database know.
    [[nodiscard]] virtual const std::string& cluster_key() const = 0;
    virtual SharedAssets& assets() = 0;
};

/// Returns once every daemon that uses the store knows of what has been committed.
inline Status await_others(Store& store) { return store.shared() ? store.shared()->await_members() : Status{}; }

}  // namespace diorama::server::store
