// A thin layer over libpq, whose calls never wait for ever and whose errors name their cause.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <unordered_map>

#include "protocol/support.hpp"
#include "server/postgres/values.hpp"

struct pg_conn;

namespace diorama::server::postgres {

using std::chrono::milliseconds;

/// Fails with `invalid_argument`, and repeats none of the text.
Status check_url(const std::string& url);

/// One thread at a time may use it. Once it is not usable(), every call fails.
class Connection {
public:
    /// `name` is what pg_stat_activity shows. A call fails once the server has been silent for `silence_max`.
    static Result<std::unique_ptr<Connection>> open(const std::string& url, const std::string& name,
                                                    milliseconds silence_max);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    /// Runs them in one round trip, and as one transaction unless they begin their own. Returns the rows of each.
    Result<std::vector<Rows>> run(std::span<const Query> queries);
    Result<Rows> run(const Query& query);

    void set_silence_max(milliseconds silence_max) { silence_max_ = silence_max; }
    /// False after any failure but a refusal, and if the server has hung up meanwhile.
    [[nodiscard]] bool usable();
    /// Returns on a notification, on a failure, when the descriptor `alarm` is readable, or after `most`.
    void wait_for_notice(int alarm, milliseconds most);

private:
    Connection(pg_conn* connection, milliseconds silence_max) : connection_{connection}, silence_max_{silence_max} {}

    Status configure();
    Result<std::vector<Rows>> exchange(std::span<const Query> queries);
    /// Returns whether it had to be prepared first.
    Result<bool> send(const Query& query);
    Result<Rows> receive();
    Status wait_for_server();
    bool take_notices();
    [[nodiscard]] Error broken() const;

    pg_conn* connection_;
    milliseconds silence_max_;
    std::unordered_map<const char*, std::string> prepared_;
    std::size_t names_used_ = 0;
    bool standby_skipped_ = false;
    std::optional<Error> failure_;
};

}  // namespace diorama::server::postgres
