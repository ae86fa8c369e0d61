// What kind of run a seed is. Each leaves out some faults and commands, so that those it has can go deep.
#pragma once

#include <bitset>

#include "server/journal/journal.hpp"
#include "server/owner/authority.hpp"
#include "tests/simulation/random.hpp"
#include "tests/simulation/tally.hpp"

namespace diorama::simulation {

struct Plan {
    static Plan draw(std::uint64_t seed, Random& random);

    SceneSettings settings{};
    std::size_t users = 0;
    std::size_t steps = 0;
    /// The scene has so many nodes that its snapshots travel in chunks.
    bool large = false;
    /// Without these two, the model works out every revision by itself.
    bool schedules = false;
    bool undoes = false;

    server::Remembered remembered{};
    server::JournalOptions journal{};
    std::chrono::milliseconds idle_time = std::chrono::minutes{5};
    std::bitset<fault_kinds> faults{};
};

}  // namespace diorama::simulation
