// Reads the past from the disk, as an operator would.
#pragma once

#include "tests/simulation/daemon.hpp"

namespace diorama::simulation {

class Historian {
public:
    Historian(World& world, Disk& disk, Ledger& ledger, Witness& witness, Daemon& daemon)
        : world_{world}, mount_{disk, false}, ledger_{ledger}, witness_{witness}, daemon_{daemon} {}

    /// Rebuilds the oldest record that is kept, and one other.
    void check_history();
    /// Has the daemon restore any revision that is kept.
    void restore();

private:
    struct Past {
        const Version* version = nullptr;
        std::shared_ptr<const server::Checkpoint> scene{};
    };

    /// With no version if there is no record yet, or it is wrong.
    Past rebuild(bool oldest);

    World& world_;
    Disk::Mount mount_;
    Ledger& ledger_;
    Witness& witness_;
    Daemon& daemon_;
};

}  // namespace diorama::simulation
