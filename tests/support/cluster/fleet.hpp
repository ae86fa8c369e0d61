// Real daemons that share a real PostgreSQL.
#pragma once

#include <deque>

#include "tests/support/daemon.hpp"
#include "tests/support/postgres.hpp"

namespace diorama::testing {

///     Fleet fleet{3, {"--no-render"}};
///     fleet[0].create_scene("lab");
///     fleet.owner_of("lab").kill();
class Fleet {
public:
    /// Every daemon has `flags`, those that are added later too.
    explicit Fleet(std::size_t daemons, Arguments flags = {}, Arguments database_settings = {});

    /// Its own flags win over the fleet's, even a --store.
    Daemon& add(const Arguments& flags = {});
    Daemon& operator[](std::size_t index) { return daemons_.at(index); }
    auto begin() { return daemons_.begin(); }
    auto end() { return daemons_.end(); }
    Postgres& database() { return database_; }

    /// A client's list of all the addresses, which begins with that daemon's.
    [[nodiscard]] std::string urls(std::size_t first = 0) const;
    /// As the database has it. Null unless the scene has an owner whose lease lasts.
    Daemon* find_owner(std::string_view scene);
    /// Waits until the scene has one.
    Daemon& owner_of(std::string_view scene);
    /// Ends its lease in the database, and tells nobody. A lease so short that it is waited for may end too soon.
    void end_lease(const Daemon& member);

private:
    Postgres database_;
    Arguments flags_;
    std::deque<Daemon> daemons_;
};

}  // namespace diorama::testing
