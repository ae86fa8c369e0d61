#include "server/postgres/connection.hpp"

#include <absl/strings/ascii.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "server/store/store.hpp"

namespace diorama::server::postgres {
namespace {

constexpr int oldest_release = 15;
constexpr int binary = 1;

// A plan that was made for a table while it was small would go on scanning it, so none may scan where there is an
// index.
constexpr const char* session_settings = R"(
SELECT set_config(name, value, false) FROM (VALUES
  ('search_path', 'diorama'), ('default_transaction_isolation', 'read committed'), ('enable_seqscan', 'off'),
  ('jit', 'off'), ('statement_timeout', '0'), ('lock_timeout', $1::text),
  ('idle_in_transaction_session_timeout', '10min'), ('client_connection_check_interval', '1s'),
  ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3'),
  ('client_min_messages', 'warning'), ('plan_cache_mode', 'force_generic_plan'),
  ('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END)
) AS settings (name, value))";

std::string_view field_of(const PGresult* result, int field) {
    const char* text = PQresultErrorField(result, field);
    return text ? text : "";
}

Error database_error(Errc code, std::string_view cause) {
    std::string line{cause};
    absl::RemoveExtraAsciiWhitespace(&line);
    std::ranges::replace_if(line, absl::ascii_isspace, ' ');
    return make_error(code, "the database {}: {}", code == Errc::unavailable ? "is unavailable" : "refuses", line);
}

/// The states are those of PostgreSQL's appendix A.
Error error_of(const PGresult* result) {
    const auto state = field_of(result, PG_DIAG_SQLSTATE);
    const auto message = field_of(result, PG_DIAG_MESSAGE_PRIMARY);
    if (state == "DI001") return {Errc::locked, std::string{message}};
    // The one foreign key is a scene's owner.
    if (state == "23503") return {Errc::locked, "this daemon is no longer a member of its cluster"};
    if (state == "23505") return database_error(Errc::conflict, message);
    // A table, a column or a function is missing, or a page is corrupt.
    constexpr std::array<std::string_view, 5> damage{"42P01", "42703", "42883", "XX001", "XX002"};
    if (std::ranges::find(damage, state) != damage.end()) return database_error(Errc::damaged, message);
    return database_error(Errc::unavailable, message.empty() ? PQresultErrorMessage(result) : message);
}

/// A commit whose wait for a standby is cancelled reports success, with only this warning.
void note_skipped_standby(void* skipped, const PGresult* notice) {
    if (field_of(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN") *static_cast<bool*>(skipped) = true;
}

/// It blocks, because only then does libpq give up on a silent host and try the next.
PGconn* connect_to(const std::string& url, const std::string& name) {
    // The URL overrides what comes before it.
    constexpr std::array<const char*, 6> keywords{"target_session_attrs", "connect_timeout",  "dbname",
                                                  "client_encoding",      "application_name", nullptr};
    const std::array<const char*, 6> values{"read-write", "3", url.c_str(), "UTF8", name.c_str(), nullptr};
    return PQconnectdbParams(keywords.data(), values.data(), 1);
}

/// In a URL that lacks its @HOST, libpq takes the password for the port, and its errors would show that.
bool has_plain_ports(const PQconninfoOption* options) {
    for (; options->keyword != nullptr; ++options) {
        if (options->keyword != std::string_view{"port"} || options->val == nullptr) continue;
        return std::string_view{options->val}.find_first_not_of("0123456789,") == std::string_view::npos;
    }
    return true;
}

bool becomes_ready(std::span<pollfd> descriptors, milliseconds most) {
    for (;;) {
        const int ready = ::poll(descriptors.data(), descriptors.size(), static_cast<int>(most.count()));
        if (ready >= 0 || errno != EINTR) return ready > 0;
    }
}

}  // namespace

Status check_url(const std::string& url) {
    // With a bare @ or / in a password, libpq takes part of it for a host or a port, and its errors would show that.
    const auto at = url.rfind('@');
    const auto scheme_end = url.find("://");
    const bool plain =
        scheme_end != std::string::npos && (at == std::string::npos || url.find_first_of("@/", scheme_end + 3) == at);
    const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed{
        plain ? PQconninfoParse(url.c_str(), nullptr) : nullptr, PQconninfoFree};
    if (!parsed || !has_plain_ports(parsed.get())) {
        return invalid(
            "the store's URL must be like postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with only "
            "libpq's options, and with %40, %2F and %25 for any @, / and % in its parts");
    }
    return {};
}

Result<std::unique_ptr<Connection>> Connection::open(const std::string& url, const std::string& name,
                                                     milliseconds silence_max) {
    std::unique_ptr<Connection> connection{new Connection{connect_to(url, name), silence_max}};
    DIORAMA_TRY(connection->configure());
    return connection;
}

Connection::~Connection() { PQfinish(connection_); }

Status Connection::configure() {
    if (PQstatus(connection_) != CONNECTION_OK) return broken();
    if (const int release = PQserverVersion(connection_) / 10'000; release < oldest_release) {
        return make_error(Errc::unsupported, "PostgreSQL must be {} or later, not {}", oldest_release, release);
    }
    const char* reported = PQparameterStatus(connection_, "server_encoding");
    if (const std::string_view encoding = reported ? reported : ""; encoding != "UTF8" && encoding != "SQL_ASCII") {
        return make_error(Errc::unsupported, "the database's encoding must be UTF8, not {}", encoding);
    }
    PQsetNoticeReceiver(connection_, note_skipped_standby, &standby_skipped_);
    if (PQsetnonblocking(connection_, 1) != 0 || PQenterPipelineMode(connection_) == 0) return broken();
    DIORAMA_TRY(run(Query{session_settings, std::to_string((silence_max_ / 2).count())}));
    return {};
}

Result<Rows> Connection::run(const Query& query) {
    DIORAMA_LET(answers, run(std::span{&query, 1}));
    return std::move(answers.front());
}

Result<std::vector<Rows>> Connection::run(std::span<const Query> queries) {
    if (failure_) return *failure_;
    auto answers = exchange(queries);
    if (answers) return answers;
    const bool refused = answers.error().code == Errc::conflict || store::is_fenced(answers.error());
    if (!refused) failure_ = answers.error();
    return answers;
}

Result<std::vector<Rows>> Connection::exchange(std::span<const Query> queries) {
    std::vector<bool> preparing;
    for (const Query& query : queries) {
        DIORAMA_LET(is_new, send(query));
        preparing.push_back(is_new);
    }
    if (PQpipelineSync(connection_) == 0) return broken();

    std::vector<Rows> answers;
    for (std::size_t index = 0; index < queries.size(); ++index) {
        if (preparing[index]) {
            DIORAMA_LET(prepared, receive());
            const auto status = PQresultStatus(prepared.result());
            if (status == PGRES_FATAL_ERROR) return error_of(prepared.result());
            if (status == PGRES_PIPELINE_ABORTED) prepared_.erase(queries[index].sql());
        }
        DIORAMA_LET(rows, receive());
        answers.push_back(std::move(rows));
    }
    // The transaction commits only now, and can still fail.
    const auto end = receive();
    for (const Rows& rows : answers) {
        if (PQresultStatus(rows.result()) != PGRES_FATAL_ERROR) continue;
        if (!end) failure_ = end.error();
        return error_of(rows.result());
    }
    if (!end) return end.error();
    if (PQresultStatus(end->result()) != PGRES_PIPELINE_SYNC) return failure_.emplace(error_of(end->result()));
    if (standby_skipped_) return database_error(Errc::unavailable, "a commit did not reach the synchronous standby");
    return answers;
}

Result<bool> Connection::send(const Query& query) {
    std::vector<Oid> types;
    std::vector<const char*> values;
    std::vector<int> lengths;
    for (const Parameter& parameter : query.parameters()) {
        types.push_back(static_cast<Oid>(parameter.type));
        values.push_back(parameter.bytes.data());
        lengths.push_back(static_cast<int>(parameter.bytes.size()));
    }
    const auto count = static_cast<int>(types.size());
    const std::vector<int> formats(count, binary);

    const auto [statement, is_new] = prepared_.try_emplace(query.sql());
    if (is_new) statement->second = std::to_string(++names_used_);
    const char* name = statement->second.c_str();
    if (is_new && PQsendPrepare(connection_, name, query.sql(), count, types.data()) == 0) return broken();
    if (PQsendQueryPrepared(connection_, name, count, values.data(), lengths.data(), formats.data(), binary) == 0) {
        return broken();
    }
    return is_new;
}

Result<Rows> Connection::receive() {
    // A null stands between the results of one statement and the next. Two of them mean that no more will come.
    for (int nulls = 0; nulls < 2; ++nulls) {
        while (PQisBusy(connection_) != 0) DIORAMA_TRY(wait_for_server());
        if (PGresult* result = PQgetResult(connection_)) return Rows{result};
    }
    return broken();
}

Status Connection::wait_for_server() {
    const int unsent = PQflush(connection_);
    if (unsent < 0) return broken();
    // Sending reads too, and may have read the answer.
    if (PQisBusy(connection_) == 0) return {};
    std::array socket{pollfd{PQsocket(connection_), static_cast<short>(unsent != 0 ? POLLIN | POLLOUT : POLLIN), 0}};
    if (!becomes_ready(socket, silence_max_)) {
        return database_error(Errc::unavailable, fmt::format("it has not answered for {} ms", silence_max_.count()));
    }
    return PQconsumeInput(connection_) != 0 ? Status{} : broken();
}

bool Connection::usable() {
    // A server that ends a session says so first, and only a second read finds the end of the stream.
    for (int reads = 0; reads < 2 && !failure_; ++reads) {
        if (PQconsumeInput(connection_) == 0) failure_ = broken();
    }
    return !failure_;
}

void Connection::wait_for_notice(int alarm, milliseconds most) {
    if (!usable() || take_notices()) return;
    std::array descriptors{pollfd{PQsocket(connection_), POLLIN, 0}, pollfd{alarm, POLLIN, 0}};
    if (becomes_ready(descriptors, most) && usable()) take_notices();
}

bool Connection::take_notices() {
    bool any = false;
    while (PGnotify* notice = PQnotifies(connection_)) {
        PQfreemem(notice);
        any = true;
    }
    return any;
}

Error Connection::broken() const { return database_error(Errc::unavailable, PQerrorMessage(connection_)); }

}  // namespace diorama::server::postgres
