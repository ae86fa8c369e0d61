#include "server/store/sqlite.hpp"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>

namespace diorama::server::sqlite {
namespace {

/// Only another process's recovery or last checkpoint can make a connection wait.
constexpr int busy_wait_ms = 5000;

int open_flags(Connection::Mode mode) {
    using enum Connection::Mode;
    return SQLITE_OPEN_NOMUTEX | (mode == read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE) |
           (mode == create ? SQLITE_OPEN_CREATE : 0);
}

}  // namespace

void Statement::Reset::operator()(sqlite3_stmt* statement) const {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
}

int Statement::bind(int index, std::int64_t value) { return sqlite3_bind_int64(statement_.get(), index, value); }

int Statement::bind(int index, const std::string& value) {
    return sqlite3_bind_text64(statement_.get(), index, value.data(), value.size(), SQLITE_STATIC, SQLITE_UTF8);
}

int Statement::bind(int index, const std::vector<std::uint8_t>& value) {
    // An empty vector may have a null address, which SQLite would take for NULL.
    if (value.empty()) return sqlite3_bind_zeroblob(statement_.get(), index, 0);
    return sqlite3_bind_blob64(statement_.get(), index, value.data(), value.size(), SQLITE_STATIC);
}

void Statement::get(int column, std::int64_t& value) const { value = sqlite3_column_int64(statement_.get(), column); }

void Statement::get(int column, std::string& value) const {
    const auto* text = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    if (text) value.assign(text, sqlite3_column_bytes(statement_.get(), column));
}

void Statement::get(int column, std::vector<std::uint8_t>& value) const {
    const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_.get(), column));
    if (bytes) value.assign(bytes, bytes + sqlite3_column_bytes(statement_.get(), column));
}

Result<std::unique_ptr<Connection>> Connection::open(const std::filesystem::path& file, Mode mode) {
    // SQLite would read a relative name that starts with "file:" as a URI.
    const auto name = file.is_absolute() ? file : "." / file;
    std::unique_ptr<Connection> connection{new Connection};
    errno = 0;
    const int code = sqlite3_open_v2(name.c_str(), &connection->database_, open_flags(mode), nullptr);
    if (code != SQLITE_OK) return connection->error(code);
    sqlite3_busy_timeout(connection->database_, busy_wait_ms);
    // A backup may come from anywhere, so nothing in a file's schema is allowed to run.
    sqlite3_db_config(connection->database_, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_db_config(connection->database_, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_db_config(connection->database_, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    connection->checkpoint_on_close(false);
    return connection;
}

Connection::~Connection() {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(database_);
}

Status Connection::script(const std::string& sql) {
    errno = 0;
    const int code = sqlite3_exec(database_, sql.c_str(), nullptr, nullptr, nullptr);
    if (code != SQLITE_OK) return error(code);
    return {};
}

void Connection::roll_back() {
    if (!sqlite3_get_autocommit(database_)) sqlite3_exec(database_, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Connection::checkpoint_on_close(bool enabled) {
    sqlite3_db_config(database_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1, nullptr);
}

Result<Statement> Connection::cached(const char* sql) {
    auto& statement = statements_[sql];
    if (!statement) {
        errno = 0;
        const int code = sqlite3_prepare_v3(database_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr);
        if (code != SQLITE_OK) return error(code);
    }
    return Statement{statement};
}

Result<bool> Connection::step(Statement& statement) {
    errno = 0;
    const int code = sqlite3_step(statement.statement_.get());
    if (code != SQLITE_ROW && code != SQLITE_DONE) return error(code);
    return code == SQLITE_ROW;
}

Error Connection::error(int code) const {
    // sqlite3_system_errno() is not set by a commit that fails.
    const int cause = errno;
    std::string message = sqlite3_errmsg(database_);
    switch (code) {
        case SQLITE_CORRUPT:
        case SQLITE_NOTADB:
        case SQLITE_ERROR:  // Our statements are right, so it is a table that is missing.
            return {Errc::damaged, message};
        case SQLITE_CONSTRAINT: return {Errc::conflict, message};
        case SQLITE_IOERR:
        case SQLITE_CANTOPEN:
            if (cause != 0) message += ": " + std::generic_category().message(cause);
            [[fallthrough]];
        default: return {Errc::unavailable, message};
    }
}

}  // namespace diorama::server::sqlite
