#include "tests/support/postgres.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace diorama::testing {
namespace {

namespace fs = std::filesystem;

/// Small, and with no need of /dev/shm or /run, which a chroot may lack.
constexpr std::array base_settings{"listen_addresses=127.0.0.1",
                                   "unix_socket_directories=",
                                   "dynamic_shared_memory_type=mmap",
                                   "shared_buffers=32MB",
                                   "fsync=off",
                                   "wal_retrieve_retry_interval=100ms"};

bool is_root() { return ::geteuid() == 0; }

std::string output_of(const Arguments& command, std::string_view input = {}) {
    const auto finished = run(command.front(), {command.begin() + 1, command.end()}, input);
    if (finished.status == 0) return finished.out;
    throw std::runtime_error{
        fmt::format("{} ended with status {}:\n{}", fmt::join(command, " "), finished.status, finished.err)};
}

/// The server refuses to run as root.
Arguments unprivileged(std::string_view program, const Arguments& arguments) {
    Arguments command{"setpriv"};
    if (is_root()) command.insert(command.end(), {"--reuid=postgres", "--regid=postgres", "--clear-groups"});
    // As Process does, but a change of user undoes that.
    if (::gettid() == ::getpid()) command.emplace_back("--pdeathsig=QUIT");
    command.insert(command.end(), {"env", "--chdir=/", Postgres::program(program)});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
}

void give_to_server(const TempDir& folder) {
    if (is_root()) output_of({"chown", "-R", "postgres:postgres", folder.path()});
}

void copy_folder(const fs::path& from, const fs::path& to) { output_of({"cp", "-R", "--preserve=mode", from, to}); }

std::string superuser_url(std::uint16_t port) {
    return fmt::format("postgresql://postgres:{}@127.0.0.1:{}/postgres", Postgres::password, port);
}

void make_template(const fs::path& place) {
    TempDir folder;
    const auto password_file = folder.write("password", Postgres::password);
    const auto data = folder.file("data");
    give_to_server(folder);
    output_of(unprivileged("initdb", {"--no-sync", "--no-locale", "--encoding=UTF8", "--wal-segsize=1", "--auth=md5",
                                      "--username=postgres", "--pwfile", password_file, data}));
    output_of(unprivileged("postgres", {"--single", "-F", "-c", "dynamic_shared_memory_type=mmap", "-c",
                                        "exit_on_error=on", "-D", data, "postgres"}),
              fmt::format("CREATE USER diorama PASSWORD '{}'; GRANT CREATE ON DATABASE postgres TO diorama;\n",
                          Postgres::password));
    // Tests that run beside each other may all get here, and the first one's copy stays.
    const auto draft = fmt::format("{}-{}", place.string(), folder.path().filename().string());
    copy_folder(data, draft);
    std::error_code taken;
    fs::rename(draft, place, taken);
    fs::remove_all(draft);
}

/// initdb takes a second or more, and a copy of what it made a tenth of that.
fs::path cached_template() {
    const auto release = fs::path{Postgres::program("initdb")}.parent_path().parent_path().filename().string();
    fs::path place = fmt::format("{}/postgres-{}-template-{}", DIORAMA_BINARY_DIR, release, ::geteuid());
    if (!fs::exists(place)) make_template(place);
    return place;
}

}  // namespace

Postgres::Postgres(Arguments settings) : settings_{std::move(settings)} {
    copy_folder(cached_template(), data_dir());
    give_to_server(folder_);
    start();
}

Postgres::Postgres(const Postgres& primary, Arguments settings) : settings_{std::move(settings)} {
    give_to_server(folder_);
    output_of(unprivileged("pg_basebackup", {"--no-sync", "--no-manifest", "--checkpoint=fast", "--write-recovery-conf",
                                             "--dbname", superuser_url(primary.port()), "--pgdata", data_dir()}));
    start();
}

Postgres::~Postgres() {
    try {
        kill();
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
    }
}

std::string Postgres::program(std::string_view name) {
    // Debian keeps them off the PATH, in a folder for each release.
    fs::path newest;
    std::error_code missing;
    for (const auto& release : fs::directory_iterator{"/usr/lib/postgresql", missing}) {
        if (fs::exists(release.path() / "bin/initdb")) newest = std::max(newest, release.path());
    }
    if (newest.empty()) throw std::runtime_error{"PostgreSQL's server is missing: install the package postgresql"};
    return newest / "bin" / name;
}

void Postgres::start() {
    Arguments arguments{"-D", data_dir(), "-p", std::to_string(port())};
    for (const char* setting : base_settings) arguments.insert(arguments.end(), {"-c", setting});
    for (const auto& setting : settings_) arguments.insert(arguments.end(), {"-c", setting});
    const auto command = unprivileged("postgres", arguments);
    process_ = std::make_unique<Process>(command.front(), Arguments{command.begin() + 1, command.end()});

    const auto ready = [&] { return log().find("database system is ready to accept") != std::string::npos; };
    if (wait_until([&] { return ready() || !process_->running(); }) && ready()) return;
    kill();
    throw std::runtime_error{"PostgreSQL did not start:\n" + log()};
}

void Postgres::end(int signal) {
    process_->signal(signal);
    process_->wait();
}

void Postgres::stop() { end(SIGINT); }

// A SIGKILL would reach only the first process, and leave its shared memory behind.
void Postgres::kill() { end(SIGQUIT); }

void Postgres::restart() {
    stop();
    start();
}

std::unique_ptr<Postgres> Postgres::add_standby() {
    std::unique_ptr<Postgres> standby{new Postgres{*this, settings_}};
    sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf();");
    if (!wait_until(
            [&] { return sql("SELECT sync_state FROM pg_stat_replication WHERE sync_state = 'sync'") == "sync"; })) {
        throw std::runtime_error{"the standby did not catch up:\n" + standby->log()};
    }
    return standby;
}

void Postgres::promote() {
    if (sql("SELECT pg_promote()") != "t") throw std::runtime_error{"the standby was not promoted:\n" + log()};
}

std::string Postgres::url_of(const std::vector<std::uint16_t>& ports) {
    return fmt::format("postgresql://diorama:{}@127.0.0.1:{}/postgres", password, fmt::join(ports, ",127.0.0.1:"));
}

std::string Postgres::sql(std::string_view statements) const {
    auto rows = output_of({program("psql"), "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
                           "--set=ON_ERROR_STOP=1", superuser_url(port())},
                          statements);
    if (rows.ends_with('\n')) rows.pop_back();
    return rows;
}

}  // namespace diorama::testing
