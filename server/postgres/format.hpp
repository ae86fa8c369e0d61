// The tables of the schema `diorama`.
#pragma once

#include "server/postgres/sessions.hpp"

namespace diorama::server::postgres {

/// The statement at index N turns format N into the next, and a database with no store has format 0.
std::span<const char* const> format_steps();

/// Takes the steps that the database has yet to take, all or none. Returns the cluster's key.
Result<std::string> prepare_schema(const Database& database, std::span<const char* const> steps = format_steps());

enum class AdvisoryLock : std::uint8_t { format, exclusive_work };

/// It is held until the connection closes. The first number spells DIOR, to keep clear of other programs' locks.
inline Query take_lock(AdvisoryLock lock) {
    static constexpr const char* sql = "SELECT pg_advisory_lock(1145655122, $1::integer)";
    return Query{sql, lock};
}

/// Tells every member, on commit. It takes the lock that orders all changes, so it belongs last in a transaction.
inline Query announce(store::Topic topic) {
    static constexpr const char* sql = "SELECT announce($1)";
    return Query{sql, topic};
}

/// The same for the assets and holdings that this transaction left with no serial, if there are any.
Query announce_assets();

}  // namespace diorama::server::postgres
