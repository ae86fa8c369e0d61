#include "server/postgres/sessions.hpp"

namespace diorama::server::postgres {
namespace {

constexpr std::size_t idle_readers_max = 4;

constexpr const char* end_predecessors = R"(
SELECT pg_terminate_backend(pid, $1) FROM pg_stat_activity
WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid())";

}  // namespace

Result<std::unique_ptr<Connection>> Database::connect(std::string_view purpose, milliseconds silence_max) const {
    return Connection::open(url, fmt::format("dioramad {} {}", tag, purpose), silence_max);
}

Result<std::vector<Rows>> Session::run(std::span<const Query> queries, std::optional<milliseconds> silence_max) {
    const auto patience = silence_max.value_or(database_.options.silence_max);
    // Otherwise each caller in a queue would wait out the silence of all before it. GCC 12's ThreadSanitizer knows
    // only the system clock here.
    const std::unique_lock turn{mutex_, std::chrono::system_clock::now() + patience};
    if (!turn) return Error{Errc::unavailable, "the database is unavailable: an earlier call still waits for it"};
    if (!connection_ || !connection_->usable()) DIORAMA_TRY(reconnect(patience));
    connection_->set_silence_max(patience);
    auto answers = connection_->run(queries);
    if (!answers && !connection_->usable()) connection_.reset();
    return answers;
}

Result<Rows> Session::run(const Query& query, std::optional<milliseconds> silence_max) {
    DIORAMA_LET(answers, run(std::span{&query, 1}, silence_max));
    return std::move(answers.front());
}

Status Session::reconnect(milliseconds silence_max) {
    connection_.reset();
    DIORAMA_LET(connection, database_.connect(purpose_, silence_max));
    const Query ending{end_predecessors, (silence_max / 2).count()};
    DIORAMA_LET(found, connection->run(ending));
    if (!found.empty()) {
        DIORAMA_LET(left, connection->run(ending));
        if (!left.empty()) return Error{Errc::unavailable, "the database is unavailable: an old session has not ended"};
    }
    connection_ = std::move(connection);
    return {};
}

Result<std::unique_ptr<Connection>> Readers::borrow() {
    while (auto connection = take_idle()) {
        if (connection->usable()) return connection;
    }
    return database_.connect("read", database_.options.silence_max);
}

std::unique_ptr<Connection> Readers::take_idle() {
    const std::scoped_lock lock{mutex_};
    if (idle_.empty()) return nullptr;
    auto connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
}

void Readers::give_back(std::unique_ptr<Connection> connection) {
    const bool usable = connection->usable();
    const std::scoped_lock lock{mutex_};
    // The others probably lead to the same silent server, and each would take its time to show it.
    if (!usable) idle_.clear();
    if (usable && idle_.size() < idle_readers_max) idle_.push_back(std::move(connection));
}

Result<Rows> Readers::run(const Query& query) {
    DIORAMA_LET(connection, borrow());
    auto rows = connection->run(query);
    give_back(std::move(connection));
    return rows;
}

Result<std::vector<Rows>> Readers::run_together(std::vector<Query> queries) {
    queries.emplace(queries.begin(), begin_snapshot);
    queries.emplace_back(end_snapshot);
    DIORAMA_LET(connection, borrow());
    auto answers = connection->run(queries);
    give_back(std::move(connection));
    if (answers) answers->erase(answers->begin());
    return answers;
}

}  // namespace diorama::server::postgres
