#include "server/testkit/taps.hpp"

#include <spdlog/spdlog.h>

#include "server/testkit/fault_injector.hpp"

namespace diorama::server {

Taps::Taps() = default;
Taps::~Taps() = default;

Status Taps::start(const TapOptions& options, Router& router) {
    if (!options.trace.empty()) {
        DIORAMA_LET(trace, Trace::open(options.trace));
        trace_ = std::move(trace);
    }
    if (options.faults.empty()) return {};
    DIORAMA_LET(plan, FaultPlan::parse(options.faults, options.fault_seed));
    spdlog::warn("faults are on, which is for tests alone: {}, with the seed {}", plan.list(), plan.seed());
    faults_ = std::make_unique<FaultInjector>(plan, trace_.get());
    faults_->add_routes(router);
    return {};
}

Service Taps::around(Service service) {
    if (!trace_ && !faults_) return service;
    service.connect = [this, connect = service.connect](std::shared_ptr<Link> wire, const Peer& peer) {
        const std::uint64_t number = ++connections_;
        const auto start_session = [&](std::shared_ptr<Link> link) { return connect(std::move(link), peer); };
        auto handler =
            faults_ ? faults_->connect(number, std::move(wire), start_session) : start_session(std::move(wire));
        // Outermost, so that the trace shows what the client really sent and got.
        return trace_ ? trace_->watch(number, std::move(handler)) : std::move(handler);
    };
    return service;
}

void Taps::stop() {
    if (faults_) faults_->stop();
}

}  // namespace diorama::server
