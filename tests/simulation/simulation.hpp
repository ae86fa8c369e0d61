// Runs the real server and the real client in one thread, on a simulated clock, network and disk, and holds them to
// their promises. docs/reliability.md describes it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tests/simulation/tally.hpp"

namespace diorama::simulation {

/// Over this many seeds in a row, every row of the tally must be above 0.
inline constexpr std::uint64_t covering_seeds = 500;

struct Options {
    std::uint64_t seed = 1;
    /// Is given each line of the trace. It changes nothing in the run.
    std::function<void(std::string_view)> trace{};
    /// The disk drops commits that it has acknowledged. No server can survive that, so the checks must notice.
    bool lying_disk = false;
};

struct Outcome {
    /// The first promise that was broken.
    std::optional<std::string> failure;
    Tally tally;
};

/// One at a time, since it takes over the log.
Outcome simulate(const Options& options);

/// The shell command that repeats a run, with its trace.
std::string replay_command(const Options& options);

}  // namespace diorama::simulation
