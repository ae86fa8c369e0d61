// The Core's leases: taking them, renewing them, and finding that they are lost.
#include <diorama/limits.hpp>
#include <set>

#include "client/cpp/core.hpp"
#include "protocol/codec/wire.hpp"

namespace diorama::client {
namespace {

/// Two renewals in a row may be slow before a lease runs out.
constexpr double renewals_per_lease = 3;

Result<Lock> lock_in(Result<protocol::Message> answer) {
    DIORAMA_LET(message, std::move(answer));
    if (auto* const taken = std::get_if<protocol::LockTaken>(&message)) return std::move(taken->lock);
    return Error{Errc::malformed, "the server's answer does not fit the request"};
}

}  // namespace

Result<Ticket> Core::lock(NodeRef node, double seconds, Reply<Error> on_lost, Reply<Result<NodeId>> done) {
    // The roster is what tells of a lock that has been broken.
    DIORAMA_TRY(follow_roster());
    const Ticket ticket = outbox_.next_ticket();
    leases_[ticket] = {.seconds = seconds, .on_lost = std::move(on_lost)};
    return outbox_.add({.frame = protocol::encode(protocol::TakeLock{ticket, std::move(node), seconds}),
                        .on_answer = [this, ticket, done = std::move(done)](Result<protocol::Message> answer) {
                            auto outcome = start_lease(ticket, lock_in(std::move(answer)));
                            if (!outcome) leases_.erase(ticket);
                            notices_.emplace_back([done, outcome = std::move(outcome)] { done(outcome); });
                        }});
}

Result<NodeId> Core::start_lease(Ticket ticket, Result<Lock> answer) {
    DIORAMA_LET(taken, std::move(answer));
    for (auto& [other_ticket, other] : leases_) {
        if (other.node != taken.node) continue;
        // The server took the request for a renewal, of what may be another length.
        other.renew_at = heard_at_;
        return make_error(Errc::conflict, "this client already holds the lock on node {}", raw(taken.node));
    }
    const auto lease = leases_.find(ticket);
    if (lease == leases_.end()) {
        send_release(taken.node);
        return Error{Errc::expired, "the lock was given up before it was granted"};
    }
    lease->second.extend(taken, heard_at_);
    return taken.node;
}

void Core::LeaseState::extend(const Lock& lock, Instant now) {
    node = lock.node;
    renewal = 0;
    const double left_s = lock.seconds_left > 0 ? std::min(lock.seconds_left, limits::lock_s) : 0;
    renew_at = now + from_seconds(left_s / renewals_per_lease);
    ends_at = now + from_seconds(left_s);
}

void Core::keep_leases(Instant now) {
    for (auto next = leases_.begin(); next != leases_.end();) {
        auto& [ticket, lease] = *next++;
        if (!lease.node) continue;
        if (now >= lease.ends_at) {
            end_lease(ticket, Error{Errc::timed_out, "the lock ran out before the server could renew it"});
        } else if (lease.renewal == 0 && now >= lease.renew_at) {
            lease.renewal = renew(ticket, *lease.node, lease.seconds);
        }
    }
}

Ticket Core::renew(Ticket ticket, NodeId node, double seconds) {
    return outbox_.add({.frame = protocol::encode(protocol::TakeLock{outbox_.next_ticket(), node, seconds, true}),
                        .on_answer = [this, ticket](Result<protocol::Message> answer) {
                            const auto renewed = lock_in(std::move(answer));
                            if (!renewed) return end_lease(ticket, renewed.error());
                            leases_.at(ticket).extend(*renewed, heard_at_);
                        }});
}

std::optional<Instant> Core::next_lease_wake() const {
    std::optional<Instant> first;
    for (const auto& [ticket, lease] : leases_) {
        const Instant due = lease.renewal == 0 ? std::min(lease.renew_at, lease.ends_at) : lease.ends_at;
        if (lease.node && (!first || due < *first)) first = due;
    }
    return first;
}

void Core::check_leases(const std::vector<Lock>& locks) {
    std::set<NodeId> held;
    for (const Lock& lock : locks) {
        if (lock.connection == welcome_.connection) held.insert(lock.node);
    }
    lose_leases({Errc::expired, "the lock was broken, or ran out, or its node was destroyed"},
                [&](NodeId node) { return !held.contains(node); });
}

void Core::lose_leases(const Error& cause, const std::function<bool(NodeId)>& lost) {
    for (auto next = leases_.begin(); next != leases_.end();) {
        const auto& [ticket, lease] = *next++;
        if (lease.node && lost(*lease.node)) end_lease(ticket, cause);
    }
}

void Core::end_lease(Ticket ticket, std::optional<Error> cause) {
    auto entry = leases_.extract(ticket);
    if (entry.empty()) return;
    auto& lease = entry.mapped();
    if (!lease.node) return;
    outbox_.take(lease.renewal);
    // Even a lost one, since a renewal that is on its way may still extend it.
    send_release(*lease.node);
    if (cause && lease.on_lost)
        notices_.emplace_back([tell = std::move(lease.on_lost), why = std::move(*cause)] { tell(why); });
}

void Core::send_release(NodeId node) {
    if (phase_ != Phase::open) return;
    // Through the outbox, so that it follows the batches that were made under the lock.
    outbox_.add({.kind = Pending::Kind::order,
                 .frame = protocol::encode(protocol::ReleaseLock{outbox_.next_ticket(), node}),
                 .on_answer = [](const Result<protocol::Message>&) {}});
}

}  // namespace diorama::client
