// Seeded and scripted faults for every connection, and the routes that steer them. docs/testkit.md has the rules.
#pragma once

#include <map>

#include "server/http/router.hpp"
#include "server/testkit/faulty_connection.hpp"

namespace diorama::server {

/// It must outlive every session, and every holder of a session's link.
class FaultInjector {
public:
    using StartSession = std::function<std::unique_ptr<FrameHandler>(std::shared_ptr<Link>)>;

    /// `trace` may be null.
    FaultInjector(const FaultPlan& plan, Trace* trace) : weather_{.plan = plan, .trace = trace} {}

    /// A handler that stands between the network's link and a session. `number` is the connection's in the trace.
    std::unique_ptr<FrameHandler> connect(std::uint64_t number, std::shared_ptr<Link> wire, const StartSession& start);
    void add_routes(Router& router);
    /// Call it once the network has stopped. When it returns, every session has ended.
    void stop();

private:
    class Handler;

    /// Adds a route that runs `act` on the weather's thread, and answers with the report.
    void add_route(Router& router, Route route, std::function<Status(const Call&)> act);
    Status replan(const Call& call);
    Status stall(const Call& call);
    Status for_all(void (FaultyConnection::*act)());
    [[nodiscard]] std::string report() const;

    Weather weather_;
    /// Only the weather's thread touches it.
    std::map<std::uint64_t, std::shared_ptr<FaultyConnection>> connections_;
};

}  // namespace diorama::server
