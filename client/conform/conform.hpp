// Runs a client program through scenarios. docs/conform.md is the contract.
#pragma once

#include <chrono>
#include <cstdint>
#include <diorama/result.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace diorama::conform {

inline constexpr std::uint64_t random_scenarios_max = 100'000;

struct Options {
    /// The client program, and its arguments.
    std::vector<std::string> command{};
    /// Empty to search for it.
    std::string daemon{};
    /// Scenarios by name. Empty for all.
    std::vector<std::string> only{};
    /// How many random scenarios to run. Their seeds count up from `seed`.
    std::uint64_t random = 5;
    std::uint64_t seed = 1;
    /// For each line of the client's.
    double timeout_s = 20;
    std::string trace{};
};

/// Where a replica differs. Values are JSON, or a few words.
struct Difference {
    /// Such as `#12 "arm"`. Empty if it is not a matter of one node.
    std::string node{};
    std::string field{};
    std::string expected{};
    std::string found{};
};

struct Failure {
    enum class Kind : std::uint8_t { differs, hangs, exits, garbage };

    Kind kind = Kind::differs;
    /// One sentence.
    std::string message{};
    std::optional<Difference> difference{};
    /// Counts from 1. The client's start is step 0.
    std::size_t step = 0;
    /// What the step did.
    std::string action{};
    std::uint64_t revision = 0;
};

struct Outcome {
    std::string scenario{};
    /// What it holds the client to.
    std::string rule{};
    std::optional<Failure> failure{};
    /// Why it did not run, if it did not.
    std::string skipped{};
    /// After a failure, the last of the client's stderr.
    std::string client_log{};
    std::size_t steps = 0;
    std::chrono::duration<double> time{};
};

/// Tells `report` of each scenario as it ends. It fails only for what is no fault of the client's.
Result<std::vector<Outcome>> run(const Options& options, const std::function<void(const Outcome&)>& report);

}  // namespace diorama::conform
