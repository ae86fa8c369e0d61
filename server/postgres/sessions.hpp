// Connections that replace themselves when they break.
#pragma once

#include <mutex>

#include "server/postgres/connection.hpp"
#include "server/postgres/postgres_store.hpp"

namespace diorama::server::postgres {

struct Database {
    /// Names the connection after this store and its `purpose`.
    [[nodiscard]] Result<std::unique_ptr<Connection>> connect(std::string_view purpose, milliseconds silence_max) const;

    std::string url;
    Options options;
    /// Tells this store's sessions from those of all others.
    std::string tag;
};

/// A connection that writes. Any thread may call it, and they take turns.
///
/// A transaction whose connection broke may still be on its way, and could undo what came after it. So a new connection
/// first ends the server's side of the old one.
class Session {
public:
    /// No other Session of the store may have the same `purpose`.
    Session(const Database& database, const char* purpose) : database_{database}, purpose_{purpose} {}

    /// One transaction. By default it waits as long as the store's options say.
    Result<std::vector<Rows>> run(std::span<const Query> queries, std::optional<milliseconds> silence_max = {});
    Result<Rows> run(const Query& query, std::optional<milliseconds> silence_max = {});

private:
    Status reconnect(milliseconds silence_max);

    const Database& database_;
    const char* purpose_;
    std::timed_mutex mutex_;
    std::unique_ptr<Connection> connection_;
};

/// Lends out connections that only read. Any thread may call it.
class Readers {
public:
    explicit Readers(const Database& database) : database_{database} {}

    Result<std::unique_ptr<Connection>> borrow();
    void give_back(std::unique_ptr<Connection> connection);

    Result<Rows> run(const Query& query);
    /// They all see the same moment.
    Result<std::vector<Rows>> run_together(std::vector<Query> queries);

private:
    std::unique_ptr<Connection> take_idle();

    const Database& database_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Connection>> idle_;
};

inline constexpr const char* begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
inline constexpr const char* end_snapshot = "ROLLBACK";

}  // namespace diorama::server::postgres
