// The real daemon, as a child process.
#pragma once

#include <csignal>
#include <memory>

#include "tests/support/http.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama::testing {

/// dioramad on a free loopback port and a Unix socket, with a data folder of its own. It is ready once constructed.
///
///     Daemon daemon;
///     daemon.create_scene("lab");
///     daemon.post("/v1/scenes/lab/commands", R"([{"op": "create", "name": "arm"}])");
///
/// If it has died by itself, or does not stop with status 0, the destructor prints its log and aborts the test.
class Daemon {
public:
    explicit Daemon(Arguments flags = {}, Environment environment = {});
    Daemon(const Daemon&) = delete;
    Daemon& operator=(const Daemon&) = delete;
    ~Daemon();

    /// Sends the signal, and returns the exit status.
    int stop(int signal = SIGTERM);
    /// Sends SIGKILL, and waits.
    void kill();
    /// Starts it again after stop() or kill(), on the same port and data folder.
    void start();
    void start(Arguments flags);
    /// Stops it cleanly if it runs, and starts it.
    void restart();

    [[nodiscard]] const Address& address() const { return address_; }
    [[nodiscard]] std::uint16_t port() const { return address_.port; }
    /// "http://127.0.0.1:PORT"
    [[nodiscard]] std::string url() const;
    [[nodiscard]] std::string data_dir() const { return folder_.file("data"); }
    [[nodiscard]] Process& process() const { return *process_; }
    /// The stderr of the latest run.
    [[nodiscard]] std::string log() const { return process_->err(); }

    // NOLINTBEGIN(modernize-use-nodiscard): often called for the effect alone
    HttpAnswer request(std::string_view method, std::string_view target, std::string_view body = {},
                       Headers headers = {}) const;
    HttpAnswer get(std::string_view target) const { return request("GET", target); }
    HttpAnswer put(std::string_view target, std::string_view body) const { return request("PUT", target, body); }
    HttpAnswer post(std::string_view target, std::string_view body) const { return request("POST", target, body); }

    /// These two throw on a refusal.
    void create_scene(std::string_view name, std::string_view settings = R"({"clock": "manual"})") const;
    HttpAnswer apply(std::string_view scene, std::string_view commands) const;

    /// Runs the `diorama` program against this daemon.
    Finished cli(const Arguments& arguments, std::string_view input = {}) const;
    // NOLINTEND(modernize-use-nodiscard)

    /// A sample from /metrics, such as `diorama_resumes_total` or `diorama_scene_nodes{scene="lab"}`.
    [[nodiscard]] double metric(std::string_view name) const;
    /// The daemon's resident memory.
    [[nodiscard]] std::size_t memory_bytes() const;

private:
    TempDir folder_;
    Arguments flags_;
    Environment environment_;
    ReservedPort port_;
    Address address_;
    std::unique_ptr<Process> process_;
    bool should_run_ = false;
};

}  // namespace diorama::testing
