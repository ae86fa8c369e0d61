#include "client/conform/conform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "client/conform/scenarios.hpp"
#include "protocol/support.hpp"

namespace diorama::conform {
namespace {

Result<Scenario> scenario_named(std::string_view name) {
    std::vector<std::string> names;
    for (Scenario& scenario : scripted_scenarios()) {
        if (scenario.name == name) return std::move(scenario);
        names.push_back(scenario.name);
    }
    std::uint64_t seed = 0;
    std::from_chars(name.begin() + (name.rfind('-') + 1), name.end(), seed);
    if (Scenario random = random_scenario(seed); random.name == name) return random;
    return invalid(
        fmt::format("there is no scenario {}. There are {} and random-SEED", quote(name), fmt::join(names, ", ")));
}

Result<std::vector<Scenario>> chosen_by(const Options& options) {
    std::vector<Scenario> scenarios;
    for (const std::string& name : options.only) {
        DIORAMA_LET(scenario, scenario_named(name));
        scenarios.push_back(std::move(scenario));
    }
    if (!scenarios.empty()) return scenarios;
    DIORAMA_TRY(check_limit(options.random, random_scenarios_max, "random scenarios"));
    scenarios = scripted_scenarios();
    for (std::uint64_t count = 0; count < options.random; ++count) {
        scenarios.push_back(random_scenario(options.seed + count));
    }
    return scenarios;
}

Result<Outcome> run_one(const Options& options, const Scenario& scenario) {
    const auto started = std::chrono::steady_clock::now();
    DIORAMA_LET(daemon, testkit::Daemon::start({.program = options.daemon, .trace = options.trace}));
    Outcome outcome{.scenario = scenario.name, .rule = scenario.rule};
    Trial trial{options, daemon};
    trial.begin(scenario.first_batch);
    for (const std::string& need : scenario.needs) {
        if (trial.going() && !trial.can(need)) outcome.skipped = fmt::format("the client cannot \"{}\"", need);
    }
    if (outcome.skipped.empty()) {
        trial.check("the first snapshot");
        scenario.play(trial);
    }
    DIORAMA_TRY(trial.finish(outcome));
    outcome.time = std::chrono::steady_clock::now() - started;
    return outcome;
}

}  // namespace

Result<std::vector<Outcome>> run(const Options& options, const std::function<void(const Outcome&)>& report) {
    DIORAMA_LET(scenarios, chosen_by(options));
    std::vector<Outcome> outcomes;
    for (const Scenario& scenario : scenarios) {
        // One that hangs before any difficulty would only use up the timeout again and again.
        const auto* const first = outcomes.empty() || !outcomes.front().failure ? nullptr : &*outcomes.front().failure;
        const bool hopeless = first != nullptr && first->step <= 1 && first->kind != Failure::Kind::differs;
        DIORAMA_LET(outcome, hopeless
                                 ? Outcome{scenario.name, scenario.rule, {}, "the client does not keep the contract"}
                                 : run_one(options, scenario));
        report(outcomes.emplace_back(std::move(outcome)));
    }
    return outcomes;
}

}  // namespace diorama::conform
