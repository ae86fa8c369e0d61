// What every part of one run shares: its chance, its time, its counts and its verdict.
#pragma once

#include "tests/simulation/loop.hpp"
#include "tests/simulation/plan.hpp"
#include "tests/simulation/simulation.hpp"

namespace diorama::simulation {

using namespace std::chrono_literals;

class World {
public:
    explicit World(const Options& given);

    /// True, once in so many times, if this run has that fault and faults are on.
    bool strikes(Fault fault, std::uint64_t one_in);

    [[nodiscard]] bool tracing() const { return options.trace != nullptr; }
    template <class... Args>
    void note(fmt::format_string<Args...> format, Args&&... args) {
        if (tracing()) trace(fmt::format(format, std::forward<Args>(args)...));
    }
    /// Only the first counts. It throws nothing, since the server would catch that.
    template <class... Args>
    void fail(fmt::format_string<Args...> format, Args&&... args) {
        if (!failure) fail_with(fmt::format(format, std::forward<Args>(args)...));
    }

    const Options& options;
    Random random;
    const Plan plan;
    Loop loop;
    Tally tally;
    bool faulty = false;
    std::optional<std::string> failure;

private:
    void trace(std::string_view line) const;
    void fail_with(std::string_view reason);
    Duration lateness();
};

}  // namespace diorama::simulation
