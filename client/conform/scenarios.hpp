// What a client is put through.
#pragma once

#include "client/conform/trial.hpp"

namespace diorama::conform {

struct Scenario {
    std::string name;
    /// The rule of docs/protocol.md that it presses on.
    std::string rule;
    /// What the scene holds before the client starts: JSON commands between commas.
    std::string first_batch;
    /// It follows a check of the first snapshot.
    std::function<void(Trial&)> play;
    std::vector<std::string> needs{};
};

/// The simplest come first.
std::vector<Scenario> scripted_scenarios();
/// The seed decides its commands and its faults.
Scenario random_scenario(std::uint64_t seed);

}  // namespace diorama::conform
