// dioramad
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <thread>

#include "protocol/support.hpp"
#include "server/main/command_line.hpp"
#include "server/net/network.hpp"

namespace diorama::server {
namespace {

/// Call it before any thread starts. Threads inherit the mask, so these signals then wait for sigwait().
sigset_t hold_signals(const ServerOptions& options) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    if (!options.tls.cert_file.empty()) sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

/// A database's URL may hold a password.
std::string place_of_scenes(const ServerOptions& options) {
    if (!options.store.empty()) return "PostgreSQL";
    return options.data.empty() ? "memory" : quote(options.data);
}

/// A pipe closes however its writer ends, so a daemon that watches one cannot outlive the test that started it.
void stop_at_end_of_stdin() {
    std::thread{[] {
        std::array<char, 256> ignored{};
        while (TEMP_FAILURE_RETRY(::read(STDIN_FILENO, ignored.data(), ignored.size())) > 0) continue;
        ::kill(::getpid(), SIGTERM);
    }}.detach();
}

Status serve(const Invocation& invocation) {
    const ServerOptions& options = invocation.server;
    const auto signals = hold_signals(options);
    if (invocation.stop_with_stdin) stop_at_end_of_stdin();
    raise_descriptor_limit();
    DIORAMA_LET(server, Server::start(options));
    spdlog::info("dioramad {} serves {}, with scenes in {}", DIORAMA_VERSION, server.url(), place_of_scenes(options));
    std::printf("listening on %s\n", server.url().c_str());
    std::fflush(stdout);

    int signal = 0;
    // A reload logs its own outcome.
    while (sigwait(&signals, &signal) == 0 && signal == SIGHUP) static_cast<void>(server.reload_certificate());
    spdlog::info("stopping on {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
    DIORAMA_TRY(server.stop());
    spdlog::info("stopped");
    return {};
}

int run(int argc, const char* const* argv) {
    // A closed pipe or an oversized file should fail one write, and not end the process.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    Invocation invocation;
    read_command_line(argc, argv, invocation);
    if (invocation.exit_status) return *invocation.exit_status;
    start_logging(invocation.log);

    const auto status = invocation.offline ? invocation.offline() : serve(invocation);
    if (status) return 0;
    // The reason for failing is given even with the log off.
    spdlog::set_level(spdlog::level::err);
    spdlog::error("{}", status.error().to_string());
    return exit_failed;
}

}  // namespace
}  // namespace diorama::server

int main(int argc, char** argv) {
    try {
        return diorama::server::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "dioramad: %s\n", error.what());
        return diorama::server::exit_failed;
    }
}
