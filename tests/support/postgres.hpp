// A real PostgreSQL server, as a child process.
#pragma once

#include <memory>

#include "tests/support/process.hpp"
#include "tests/support/socket.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama::testing {

/// A new, empty database on a free loopback port. It is ready once constructed, and never runs as root.
///
///     Postgres database;
///     Daemon daemon{{"--store", database.url()}};
class Postgres {
public:
    /// Of the user in url(), who may create a schema and has no other privilege.
    static constexpr std::string_view password = "open-sesame";

    /// Each setting is NAME=VALUE. A measurement wants "fsync=on", which is otherwise off.
    explicit Postgres(Arguments settings = {});
    Postgres(const Postgres&) = delete;
    Postgres& operator=(const Postgres&) = delete;
    ~Postgres();

    /// Ends its sessions, and shuts down cleanly.
    void stop();
    /// Ends all of its processes at once, so that the next start recovers from a crash.
    void kill();
    /// Starts it again after stop() or kill(), on the same port and files.
    void start();
    void restart();

    /// From then on, a commit waits until the standby has it.
    [[nodiscard]] std::unique_ptr<Postgres> add_standby();
    /// Makes a standby a primary, which has no standby of its own.
    void promote();

    [[nodiscard]] std::uint16_t port() const { return port_.number(); }
    [[nodiscard]] std::string url() const { return url_of({port()}); }
    /// For several servers, or for a proxy.
    static std::string url_of(const std::vector<std::uint16_t>& ports);

    /// Runs statements as the superuser, and returns their rows, with no last newline. Throws on an error.
    std::string sql(std::string_view statements) const;  // NOLINT(modernize-use-nodiscard): often for the effect
    /// The output of the latest run.
    [[nodiscard]] std::string log() const { return process_->err(); }

    /// The path of one of the server's programs, such as "pg_dump".
    static std::string program(std::string_view name);

private:
    Postgres(const Postgres& primary, Arguments settings);

    [[nodiscard]] std::string data_dir() const { return folder_.file("data"); }
    void end(int signal);

    TempDir folder_;
    Arguments settings_;
    ReservedPort port_;
    std::unique_ptr<Process> process_;
};

}  // namespace diorama::testing
