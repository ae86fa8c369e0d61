// The store as a schema in a PostgreSQL database.
#pragma once

#include <string_view>

#include "server/store/shared_store.hpp"

namespace diorama::server::postgres {

struct Options {
    /// A call fails once the database has been silent for this long.
    std::chrono::milliseconds silence_max = std::chrono::seconds{10};
    /// How often to look for changes whose notices were lost.
    std::chrono::milliseconds poll_interval{500};
    /// Without it, a database that holds no store is `not_found`, and one of an older format is `unsupported`.
    bool create = true;
};

/// True if it starts with postgresql:// or postgres://.
bool is_url(std::string_view text);

/// Makes the tables if need be. Fails with `invalid_argument` for a bad URL, `unavailable`, or `unsupported` for a
/// newer format. No error holds the password.
Result<std::unique_ptr<store::SharedStore>> open_store(const std::string& url, const Options& options = {});

}  // namespace diorama::server::postgres
