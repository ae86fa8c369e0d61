// Puts the server's log into the trace, and fails the run on the faults that the server only logs.
#pragma once

#include <spdlog/fwd.h>

#include "tests/simulation/world.hpp"

namespace diorama::simulation {

class LogWatch {
public:
    explicit LogWatch(World& world);
    LogWatch(const LogWatch&) = delete;
    LogWatch& operator=(const LogWatch&) = delete;
    ~LogWatch();

private:
    std::shared_ptr<spdlog::logger> usual_;
};

}  // namespace diorama::simulation
