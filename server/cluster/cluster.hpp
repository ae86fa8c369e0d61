// The other daemons of a cluster, and the ways to reach them.
#pragma once

#include "protocol/messages.hpp"
#include "server/cluster/member.hpp"
#include "server/service.hpp"

namespace diorama::server {

/// Whoever owns `scene`, or else one particular member. A scene with no owner is given one, and a dead owner's
/// successor is waited for, for a while.
struct Destination {
    std::string scene{};
    /// The scene need not exist yet.
    bool may_create = false;
    MemberId member{};
};

/// Its calls come one at a time, on any thread, never inside a call of the Cluster or the Uplink. They must not block.
struct UplinkHandler {
    /// Each frame but heartbeats, from the Welcome on. The bytes last only for the call. The member is not read while
    /// many tickets are alive.
    std::function<void(std::span<const std::uint8_t> frame, InputTicket ticket)> on_frame;
    /// The last call: the Hello was refused, the connection was lost, or the lease of either end ran out. A Failure
    /// with which the member ends the connection later on goes to on_frame first. After the Welcome, the end of the
    /// member's lease is `timed_out`.
    std::function<void(const Error& cause)> on_end;
};

/// A frames connection to a member, which ends with this object. It sends heartbeats by itself. Any thread may call it.
class Uplink {
public:
    /// A call of the handler that has already begun may outlast it.
    virtual ~Uplink() = default;
    /// What is sent before the Welcome waits for it.
    virtual void send(protocol::Frame frame) = 0;
};

/// A copy of a frame, which keeps the ticket alive until it has been written.
protocol::Frame copy_frame(std::span<const std::uint8_t> frame, InputTicket ticket);

/// Any thread may call it, and no call blocks. What it sends carries the cluster's key, and is not passed on again.
class Cluster {
public:
    virtual ~Cluster() = default;

    /// Those whose leases run, by id, as they were a moment ago. None while this daemon's own does not.
    [[nodiscard]] virtual std::vector<Member> members() const = 0;
    [[nodiscard]] virtual MemberId self() const = 0;
    /// As the token of a Hello, it may read any scene. Never log it.
    [[nodiscard]] virtual const std::string& key() const = 0;

    /// The member checks `hello.token`. When the scene moves, the connection ends: connect again to reach its new
    /// owner.
    [[nodiscard]] virtual std::unique_ptr<Uplink> connect(Destination to, protocol::Hello hello,
                                                          UplinkHandler handler) = 0;
    /// Passes a request on with its peer's token, and its answer back, even one that has no end.
    virtual void ask(Destination to, HttpRequest request, HttpReply reply) = 0;
};

}  // namespace diorama::server
