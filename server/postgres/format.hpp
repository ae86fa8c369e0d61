// The tables of the schema `diorama`.
#pragma once

#include "server/postgres/sessions.hpp"

namespace diorama::server::postgres {

/// Makes the schema if the options allow it, checks its format, and returns the cluster's key.
Result<std::string> prepare_schema(const Database& database);

/// Tells every member, on commit. It takes the lock that orders all changes, so it belongs last in a transaction.
inline Query announce(store::Topic topic) {
    static constexpr const char* sql = "SELECT announce($1)";
    return Query{sql, topic};
}

/// The same for the assets and holdings that this transaction left with no serial, if there are any.
Query announce_assets();

}  // namespace diorama::server::postgres
