// A real database, and stores that stand for the daemons which share it.
#pragma once

#include <spdlog/spdlog.h>

#include "protocol/support.hpp"
#include "server/postgres/postgres_store.hpp"
#include "tests/support/postgres.hpp"
#include "tests/unit/store/rows.hpp"

namespace diorama::server::store::samples {

/// No test lasts as long, so a lease ends only when the test ends it.
inline constexpr std::chrono::hours long_lease{1};
inline constexpr postgres::Options patient{.silence_max = testing::patience,
                                           .poll_interval = std::chrono::milliseconds{50}};

struct Cluster {
    Cluster() { spdlog::set_level(spdlog::level::off); }

    static std::shared_ptr<SharedStore> join_at(const std::string& url, const postgres::Options& options) {
        std::shared_ptr store = postgres::open_store(url, options).value();
        store->join({.url = "http://member"}, long_lease).value();
        return store;
    }
    [[nodiscard]] std::shared_ptr<SharedStore> join() const { return join_at(database.url(), patient); }

    void end_lease(const SharedStore& member) const {
        database.sql(fmt::format("UPDATE diorama.members SET lease_end = now() WHERE id = {}", raw(member.self())));
    }

    testing::Postgres database;
};

/// Two members, of which the first has created the scene `lab`.
struct TwoMembers : Cluster {
    TwoMembers() { first->commit(Writes{SceneRow{lab, "lab"}}).value(); }

    [[nodiscard]] std::vector<Position> journal_of(SceneUid scene) const {
        return positions(*second->read().value(), {scene});
    }

    std::shared_ptr<SharedStore> first = join();
    std::shared_ptr<SharedStore> second = join();
};

inline bool fenced(const Status& outcome) { return !outcome && is_fenced(outcome.error()); }

}  // namespace diorama::server::store::samples
