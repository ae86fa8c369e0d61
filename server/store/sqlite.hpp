// A thin layer over SQLite's C interface, whose errors name their cause.
#pragma once

#include <diorama/result.hpp>
#include <filesystem>
#include <memory>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "protocol/support.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace diorama::server::sqlite {

template <class T>
concept Integer = std::is_integral_v<T> || std::is_enum_v<T>;

/// Unsigned numbers are stored as the signed number that has the same bits.
class Statement {
public:
    explicit Statement(sqlite3_stmt* statement) : statement_{statement} {}

    /// Reads the present row's columns, in order.
    void read(auto&... values) const {
        int column = 0;
        (get(column++, values), ...);
    }

private:
    friend class Connection;

    struct Reset {
        void operator()(sqlite3_stmt* statement) const;
    };

    // Text and blobs are not copied, and must last until the statement has run.
    int bind(int index, std::int64_t value);
    int bind(int index, const std::string& value);
    int bind(int index, const std::vector<std::uint8_t>& value);
    int bind(int index, Integer auto value) { return bind(index, static_cast<std::int64_t>(value)); }

    void get(int column, std::int64_t& value) const;
    void get(int column, std::string& value) const;
    void get(int column, std::vector<std::uint8_t>& value) const;
    template <Integer T>
    void get(int column, T& value) const {
        std::int64_t stored = 0;
        get(column, stored);
        value = static_cast<T>(stored);
    }

    std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

/// One thread at a time may use it. Each `sql` must be a literal: statements are cached by its address.
class Connection {
public:
    enum class Mode : std::uint8_t { read, write, create };

    static Result<std::unique_ptr<Connection>> open(const std::filesystem::path& file, Mode mode);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    /// Runs any number of statements that have no parameters.
    Status script(const std::string& sql);

    Status run(const char* sql, const auto&... parameters) {
        DIORAMA_LET(statement, prepare(sql, parameters...));
        DIORAMA_TRY(step(statement));
        return {};
    }

    /// `read` makes a T of each row.
    template <class T>
    Result<std::vector<T>> query(T (*read)(const Statement&), const char* sql, const auto&... parameters) {
        DIORAMA_LET(statement, prepare(sql, parameters...));
        std::vector<T> rows;
        for (;;) {
            DIORAMA_LET(has_row, step(statement));
            if (!has_row) return rows;
            rows.push_back(read(statement));
        }
    }

    /// The rows of a statement that has one column.
    template <class T>
    Result<std::vector<T>> values(const char* sql, const auto&... parameters) {
        return query(read_one<T>, sql, parameters...);
    }

    /// Ends the open transaction, if there is one, without its changes.
    void roll_back();
    /// Whether closing moves the write-ahead log into the file. At first it does not.
    void checkpoint_on_close(bool enabled);

private:
    Connection() = default;

    template <class T>
    static T read_one(const Statement& row) {
        T value{};
        row.read(value);
        return value;
    }

    Result<Statement> prepare(const char* sql, const auto&... parameters) {
        DIORAMA_LET(statement, cached(sql));
        int index = 0;
        int code = 0;
        ((code = code != 0 ? code : statement.bind(++index, parameters)), ...);
        if (code != 0) return error(code);
        return std::move(statement);
    }

    Result<Statement> cached(const char* sql);
    /// Returns whether there is a row.
    Result<bool> step(Statement& statement);
    [[nodiscard]] Error error(int code) const;

    sqlite3* database_ = nullptr;
    std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace diorama::server::sqlite
