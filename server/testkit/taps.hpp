// What a test can put between the network and the sessions: the trace, and faults.
#pragma once

#include <atomic>

#include "server/http/router.hpp"

namespace diorama::server {

class FaultInjector;
class Trace;

struct TapOptions {
    /// Each of these two is empty for none.
    std::string trace{};
    std::string faults{};
    std::uint64_t fault_seed = 0;
};

/// It must outlive every session, and every holder of a session's link.
class Taps {
public:
    Taps();
    Taps(const Taps&) = delete;
    Taps& operator=(const Taps&) = delete;
    ~Taps();

    /// With faults, it adds their routes.
    Status start(const TapOptions& options, Router& router);
    /// With nothing asked for, it is the same service.
    Service around(Service service);
    /// Call it once, after the network has stopped.
    void stop();

private:
    std::unique_ptr<Trace> trace_;
    std::unique_ptr<FaultInjector> faults_;
    std::atomic<std::uint64_t> connections_ = 0;
};

}  // namespace diorama::server
