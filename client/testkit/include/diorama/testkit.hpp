/// A daemon of its own for each test, with any test framework. docs/testkit.md is the guide.
///
///     auto daemon = testkit::Daemon::start().value();
///     auto scene = daemon.connect("lab").value();
///     daemon.disconnect().value();
///     daemon.apply("lab", R"([{"op": "create", "name": "arm"}])").value();
///     scene.sync().value();
///     CHECK(scene.read(view_hash) == daemon.hash("lab").value().hash);
///
/// The daemon listens on a free loopback port and stores nothing. It ends with the Daemon, or with this process,
/// however that ends. Any thread may call the const methods.
#pragma once

#include <chrono>
#include <diorama/client.hpp>
#include <diorama/view_hash.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace diorama::process {
class ChildProcess;
}

namespace diorama::testkit {

struct DaemonOptions {
    /// By default $DIORAMA_DAEMON, or else the dioramad beside this program, or else the one on the PATH.
    std::string program{};
    /// Time passes only when the test steps it, whatever clock a scene asks for.
    bool manual_clock = true;
    /// Those that strike by chance: "all", or a list such as "split=0.5,disconnect".
    std::string faults = "none";
    std::uint64_t fault_seed = 0;
    /// A file that gets a line of JSON for every frame. With "-", they go to log().
    std::string trace{};
    /// Any more of dioramad's flags.
    std::vector<std::string> arguments{};
    /// How long to wait for the daemon to start, and for each answer.
    std::chrono::milliseconds timeout = std::chrono::seconds{60};
};

/// How often each fault has struck, by chance or when told to.
struct FaultCounts {
    std::uint64_t delay = 0;
    std::uint64_t stall = 0;
    std::uint64_t disconnect = 0;
    std::uint64_t split = 0;
    std::uint64_t resync = 0;

    bool operator==(const FaultCounts&) const = default;
};

struct HashedView {
    Revision revision{};
    /// What view_hash() gives for an exact replica at that revision.
    std::string hash{};
};

enum class Stall : std::uint8_t {
    both_ways,
    from_server,  ///< Batches still apply, and their answers wait.
};

class Daemon {
public:
    /// Returns once it listens. Otherwise it fails with `unavailable`, and what the daemon said.
    static Result<Daemon> start(const DaemonOptions& options = {});

    Daemon(Daemon&& other) noexcept;
    Daemon& operator=(Daemon&& other) noexcept;
    ~Daemon();

    /// "http://127.0.0.1:PORT"
    [[nodiscard]] const std::string& url() const { return url_; }
    [[nodiscard]] int pid() const;
    /// All that it has logged.
    [[nodiscard]] std::string log() const;

    /// A client of the scene, which is created if it is missing.
    Result<Client> connect(std::string scene = "main", ClientOptions options = {}) const;

    // These go over HTTP, which no fault strikes.

    /// Applies a JSON array of commands to the scene, which is created if it is missing.
    Result<Revision> apply(std::string_view scene, std::string commands) const;
    /// Runs ticks of `dt` seconds each.
    Result<Revision> step(std::string_view scene, double dt, std::uint32_t ticks = 1) const;
    /// With no roots, the whole scene's.
    Result<HashedView> hash(std::string_view scene, const std::vector<NodeId>& roots = {}) const;
    /// Any route of docs/http.md. It returns the body, or the refusal.
    Result<std::string> request(std::string method, std::string target, std::string body = {}) const;

    // Each of these has taken effect when it returns.

    /// Replaces DaemonOptions::faults and the seed.
    Status set_faults(std::string_view faults, std::uint64_t seed = 0) const;
    /// Holds the frames of every connection, new ones too, until release().
    Status stall(Stall which = Stall::both_ways) const;
    Status release() const;
    /// Closes every connection. What a stall was holding is lost.
    Status disconnect() const;
    /// Sends every subscriber a replacing snapshot.
    Status resync() const;
    Result<FaultCounts> fired() const;

    /// Stops it now. It fails, with the log, if the daemon had died or did not end cleanly.
    Status stop();

private:
    Daemon(std::unique_ptr<process::ChildProcess> process, std::chrono::milliseconds timeout);
    Status order(std::string method, std::string target) const;

    std::unique_ptr<process::ChildProcess> process_;
    std::chrono::milliseconds timeout_;
    std::string url_;
};

}  // namespace diorama::testkit
