// Reads the past from the disk, as an operator would.
#pragma once

#include "tests/simulation/daemon.hpp"

namespace diorama::simulation {

class Historian {
public:
    Historian(World& world, Disk& disk, Ledger& ledger, Witness& witness, Daemon& daemon);
    Historian(const Historian&) = delete;
    Historian& operator=(const Historian&) = delete;
    ~Historian() = default;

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
    /// Checks each record as it is written, since a later checkpoint would hide a wrong one.
    void follow(const server::store::Entry& record);

    World& world_;
    Disk::Mount mount_;
    Ledger& ledger_;
    Witness& witness_;
    Daemon& daemon_;
    /// What all the records so far lead to, with no checkpoint.
    server::Authority follower_;
    server::store::Position followed_ = 0;
};

}  // namespace diorama::simulation
