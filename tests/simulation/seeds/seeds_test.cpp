#include <catch2/catch.hpp>
#include <cstdlib>

#include "tests/simulation/simulation.hpp"
#include "tests/support/process.hpp"

namespace diorama::simulation {
namespace {

#ifdef DIORAMA_SANITIZED
constexpr std::uint64_t usual_seeds = 50;
constexpr std::uint64_t traced_seeds = 3;
#else
constexpr std::uint64_t usual_seeds = covering_seeds;
constexpr std::uint64_t traced_seeds = 50;
#endif

std::string trace_of(std::uint64_t seed) {
    std::string trace;
    simulate({seed, [&](std::string_view line) { trace.append(line).append("\n"); }});
    return trace;
}

/// Empty if there is none. Whole traces are too long for a report.
std::string first_difference(std::string_view left, std::string_view right) {
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
    if (at == left.size() && at == right.size()) return {};
    const std::size_t line = left.substr(0, at).rfind('\n') + 1;
    return std::string{left.substr(line, 200)}.append("\nagainst\n").append(right.substr(line, 200));
}

}  // namespace

TEST_CASE("every promise holds under every fault") {
    const std::uint64_t seeds = std::getenv("DIORAMA_LONG_TESTS") != nullptr ? 20 * usual_seeds : usual_seeds;
    Tally tally;
    for (Options options; options.seed <= seeds; ++options.seed) {
        INFO("replay: " << replay_command(options));
        const Outcome outcome = simulate(options);
        CHECK(outcome.failure.value_or("") == "");
        tally.add(outcome.tally);
    }
    if (seeds >= covering_seeds) CHECK(tally.never() == std::vector<std::string>{});
}

TEST_CASE("a seed gives the same trace in any process and after any other seed") {
    for (std::uint64_t seed = 1; seed <= traced_seeds; ++seed) {
        CAPTURE(seed);
        const auto apart = testing::run(DIORAMA_SIMULATOR, {"--seed", std::to_string(seed), "--trace"});
        REQUIRE(first_difference(trace_of(seed) + "0 of 1 seeds failed\n", apart.out) == "");
    }
    CHECK(first_difference(trace_of(1), trace_of(2)) != "");
}

TEST_CASE("tracing changes nothing in a run") {
    for (std::uint64_t seed = 1; seed <= traced_seeds; ++seed) {
        CAPTURE(seed);
        const bool same = simulate({seed}).tally.rows() == simulate({seed, [](std::string_view) {}}).tally.rows();
        REQUIRE(same);
    }
}

TEST_CASE("a disk that lies is caught and the printed command replays the failure") {
    const auto failed = testing::run(DIORAMA_SIMULATOR, {"--seed", "3", "--lying-disk"});
    CHECK(failed.status == 1);
    REQUIRE_THAT(failed.out, Catch::StartsWith("seed 3 failed") && Catch::Contains("said to be durable"));

    constexpr std::string_view label = "replay: ";
    const std::size_t start = failed.out.find(label) + label.size();
    const auto replayed =
        testing::run("/bin/sh", {"-c", failed.out.substr(start, failed.out.find('\n', start) - start)});
    CHECK(replayed.status == 1);
    CHECK_THAT(replayed.out, Catch::Contains("gets Durable") && Catch::EndsWith(failed.out));
}

TEST_CASE("a tally names what never happened") {
    Tally tally;
    tally.add(Fault::crash);
    tally.add(op::Undo{});
    const auto never = tally.never();
    CHECK(never.size() == tally.rows().size() - 2);
    CHECK_THAT(never, Catch::Contains(std::vector<std::string>{"fault stall", "seen prune", "command redo"}));
}

}  // namespace diorama::simulation
