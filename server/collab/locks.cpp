#include "server/collab/locks.hpp"

#include "protocol/edit/scope.hpp"
#include "server/collab/limits.hpp"

namespace diorama::server {
namespace {

Lock shown(const HeldLock& lease, Instant now) {
    return {lease.node, lease.connection, lease.user, std::chrono::duration<double>{lease.ends - now}.count()};
}

Result<Slot> resolve_lock(Editor& editor, const Actor& actor, const NodeRef& node) {
    if (actor.rights.role < Role::editor) return Error{Errc::forbidden, "a viewer cannot take or release locks"};
    auto slot = protocol::resolve_within(editor.scene(), actor.rights.subtree, node);
    if (!slot) return std::move(slot).error().in_field("node");
    return slot;
}

}  // namespace

const HeldLock* Locks::find_under(Slot slot, auto&& wanted) {
    if (editor_.state().families[slot].first_child == root_slot) return nullptr;
    searched_ += leases_.size();
    for (const auto& [node, lease] : leases_) {
        if (!wanted(lease)) continue;
        const auto locked = editor_.scene().find(node);
        if (locked && editor_.scene().contains(slot, *locked)) return &lease;
    }
    return nullptr;
}

const HeldLock* Locks::overlapping(Slot slot, ConnectionId connection) {
    if (const auto above = subtrees_.covering(slot); above && leases_.at(*above).connection != connection) {
        return &leases_.at(*above);
    }
    return find_under(slot, [&](const HeldLock& lease) { return lease.connection != connection; });
}

Result<Lock> Locks::take(const Actor& actor, const NodeRef& node, double seconds, Instant now) {
    DIORAMA_LET(slot, resolve_lock(editor_, actor, node));
    if (!(seconds > 0)) return invalid_field("seconds", "must be above 0");
    if (seconds > limits::lock_s) {
        return make_error(Errc::limit_exceeded, "a lock lasts at most {:g} seconds; renew it", limits::lock_s)
            .in_field("seconds");
    }
    const NodeId id = editor_.state().ids[slot];
    const auto held = leases_.find(id);
    if (held == leases_.end() || held->second.connection != actor.connection) {
        if (const HeldLock* other = overlapping(slot, actor.connection)) return refusal(*other, actor);
        DIORAMA_TRY(check_limit(leases_.size() + 1, limits::locks, "locks in a scene"));
    } else {
        by_end_.erase({held->second.ends, id});
    }
    const Instant ends = now + std::chrono::ceil<Instant::duration>(std::chrono::duration<double>{seconds});
    by_end_.emplace(ends, id);
    subtrees_.mark(id);
    ++version_;
    return shown(leases_[id] = {id, actor.connection, std::string{actor.user}, ends}, now);
}

Result<Lock> Locks::renew(const Actor& actor, const NodeRef& node, double seconds, Instant now) {
    DIORAMA_LET(slot, resolve_lock(editor_, actor, node));
    const auto held = leases_.find(editor_.state().ids[slot]);
    if (held == leases_.end() || held->second.connection != actor.connection) {
        return Error{Errc::expired, "the lock was broken, or ran out"};
    }
    return take(actor, node, seconds, now);
}

Result<Lock> Locks::release(const Actor& actor, const NodeRef& node, bool force, Instant now) {
    if (force && actor.rights.role < Role::admin) return Error{Errc::forbidden, "only an admin can break a lock"};
    DIORAMA_LET(slot, resolve_lock(editor_, actor, node));
    const NodeId id = editor_.state().ids[slot];
    const auto held = leases_.find(id);
    if (held == leases_.end()) return make_error(Errc::not_found, "node {} has no lock", raw(id)).in_field("node");
    if (!force && !held->second.admits(actor)) return refusal(held->second, actor);
    Lock lock = shown(held->second, now);
    erase(id);
    return lock;
}

void Locks::erase(NodeId node) {
    by_end_.erase({leases_.at(node).ends, node});
    leases_.erase(node);
    subtrees_.unmark(node);
    ++version_;
}

void Locks::release_all(ConnectionId connection) {
    for (auto next = leases_.begin(); next != leases_.end();) {
        if (const HeldLock& lease = (next++)->second; lease.connection == connection) erase(lease.node);
    }
}

void Locks::expire(Instant now) {
    while (!by_end_.empty() && by_end_.begin()->first <= now) erase(by_end_.begin()->second);
}

std::optional<Instant> Locks::next_expiry() const {
    return by_end_.empty() ? std::nullopt : std::optional{by_end_.begin()->first};
}

void Locks::forget_dead() {
    for (auto next = leases_.begin(); next != leases_.end();) {
        if (const NodeId node = (next++)->first; !editor_.scene().find(node)) erase(node);
    }
}

std::vector<Lock> Locks::list(const Rights& rights, Instant now) {
    std::vector<Lock> locks;
    const auto top = editor_.scene().find(rights.subtree);
    if (!top) return locks;
    if (const auto above = subtrees_.covering(*top); above && *above != rights.subtree) {
        locks.emplace_back(shown(leases_.at(*above), now)).node = rights.subtree;
    }
    for (const auto& [node, lease] : leases_) {
        if (protocol::find_within(editor_.scene(), rights.subtree, node)) locks.push_back(shown(lease, now));
    }
    return locks;
}

const HeldLock* Locks::barring_at(NodeId node, const Actor& actor) const {
    const auto held = leases_.find(node);
    return held == leases_.end() || held->second.admits(actor) ? nullptr : &held->second;
}

const HeldLock* Locks::barring_over(Slot slot, const Actor& actor) {
    const auto node = subtrees_.covering(slot);
    return node ? barring_at(*node, actor) : nullptr;
}

const HeldLock* Locks::barring_under(Slot slot, const Actor& actor) {
    return find_under(slot, [&](const HeldLock& lease) { return !lease.admits(actor); });
}

Error Locks::refusal(const HeldLock& lease, const Actor& actor) {
    // One that is not found was destroyed by the actor's own batch, and so lay inside.
    const bool outside =
        editor_.scene().find(lease.node) && !protocol::find_within(editor_.scene(), actor.rights.subtree, lease.node);
    const NodeId node = outside ? actor.rights.subtree : lease.node;
    const auto holder = lease.user.empty() ? fmt::format("connection {}", raw(lease.connection)) : quote(lease.user);
    Error error = make_error(Errc::locked, "{} holds a lock on node {} and all under it", holder, raw(node));
    error.obstacle = Obstacle{.node = node, .user = lease.user};
    return error;
}

}  // namespace diorama::server
