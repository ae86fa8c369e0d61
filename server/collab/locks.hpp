// The leases on a scene's subtrees.
#pragma once

#include <map>
#include <set>

#include "protocol/support.hpp"
#include "server/collab/actor.hpp"
#include "server/collab/marked_subtrees.hpp"

namespace diorama::server {

struct HeldLock {
    NodeId node{};
    ConnectionId connection{};
    std::string user{};
    Instant ends{};

    [[nodiscard]] bool admits(const Actor& actor) const {
        return actor.connection == connection || (!user.empty() && actor.user == user);
    }
};

/// Leases that lie within one another always admit the same work, so the nearest above a node speaks for all.
class Locks {
public:
    explicit Locks(Editor& editor) : editor_{editor}, subtrees_{editor} {}

    [[nodiscard]] bool empty() const { return leases_.empty(); }
    /// Rises whenever a lease begins, is renewed or ends.
    [[nodiscard]] std::uint64_t version() const { return version_; }
    [[nodiscard]] std::size_t steps() const { return subtrees_.steps() + searched_; }

    /// Takes a lease, or renews the connection's own.
    Result<Lock> take(const Actor& actor, const NodeRef& node, double seconds, Instant now);
    /// Fails with `expired` unless the connection still holds the lease.
    Result<Lock> renew(const Actor& actor, const NodeRef& node, double seconds, Instant now);
    /// Ends a lease that admits the actor, or with `force` any.
    Result<Lock> release(const Actor& actor, const NodeRef& node, bool force, Instant now);
    void release_all(ConnectionId connection);
    void expire(Instant now);
    [[nodiscard]] std::optional<Instant> next_expiry() const;
    void forget_dead();

    /// The locks that bear on what `rights` reach. One from above is shown as lying on their subtree.
    std::vector<Lock> list(const Rights& rights, Instant now);

    // Each of these finds a lease that does not admit the actor, or null.
    [[nodiscard]] const HeldLock* barring_at(NodeId node, const Actor& actor) const;
    const HeldLock* barring_over(Slot slot, const Actor& actor);
    const HeldLock* barring_under(Slot slot, const Actor& actor);

    /// The `locked` error, which tells a confined actor nothing of the outside.
    Error refusal(const HeldLock& lease, const Actor& actor);

private:
    const HeldLock* find_under(Slot slot, auto&& wanted);
    const HeldLock* overlapping(Slot slot, ConnectionId connection);
    void erase(NodeId node);

    Editor& editor_;
    std::map<NodeId, HeldLock> leases_;
    std::set<std::pair<Instant, NodeId>> by_end_;
    MarkedSubtrees subtrees_;
    std::uint64_t version_ = 0;
    std::size_t searched_ = 0;
};

}  // namespace diorama::server
