/// The server as a library: all that `dioramad` does, inside your own program.
///
///     auto server = Server::start({.listen = "127.0.0.1:7400", .data = "scenes"}).value();
///     server.with_scene("demo", {}, [](LiveScene& scene) {
///         scene.apply({op::Ensure{"/fan"}}).value();
///     }).value();
///     std::cout << server.url();
///
/// It runs on threads of its own, logs through spdlog's default logger, and installs no signal handler.
/// Ignore SIGXFSZ if the program may run under a limit on file size.
#pragma once

#include <chrono>
#include <diorama/live_scene.hpp>
#include <diorama/server_cluster.hpp>
#include <diorama/server_network.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace diorama {

/// When a server needs tokens. docs/security.md has the rules.
enum class Auth : std::uint8_t {
    automatic,  ///< If it listens beyond loopback, or its store holds any.
    always,
    never,  ///< Only on loopback.
};

/// docs/configuration.md explains each, under the daemon's flag for it.
struct ServerOptions {
    /// HOST:PORT. Port 0 picks a free one.
    std::string listen = "127.0.0.1:0";
    /// The path of a Unix socket to listen on as well.
    std::string unix_socket{};
    /// The store's folder, which is created if need be. With none, every scene is in memory.
    std::string data{};
    /// A PostgreSQL URL, to use in place of `data`. The servers that share a database are a cluster.
    std::string store{};
    ClusterOptions cluster{};

    /// Web pages from these origins, such as "http://localhost:3000", may use the server.
    std::vector<std::string> allowed_origins{};
    /// Names that a Host header may have, besides those of loopback.
    std::vector<std::string> allowed_hosts{};
    std::size_t connections_max = 16'384;
    ClientLimits per_client{};
    TlsOptions tls{};
    Auth auth = Auth::automatic;
    /// Where a first start with tokens writes the admin's. By default, in `data`, or else in the working directory.
    std::string admin_token_file{};

    /// The threads that scenes run on. 0 is one for each processor.
    unsigned threads = 0;
    /// For new scenes that ask for none.
    double tick_rate = default_tick_rate;
    /// A stored scene that nobody uses, and in which nothing runs, is unloaded after this long.
    std::chrono::milliseconds idle_time = std::chrono::minutes{5};
    /// A scene drops history that is older than this, or larger, but keeps its named versions.
    std::chrono::seconds retention_age = std::chrono::days{30};
    std::uint64_t retention_bytes = std::uint64_t{1} << 30U;
    /// An asset that nothing refers to is kept for this long after its last use.
    std::chrono::milliseconds asset_grace = std::chrono::hours{1};

    /// False to refuse every frame, and never start EGL.
    bool render = true;
    /// An index, or part of a name. By default, the first GPU, or else a software device.
    std::string render_device{};
    bool software_render = true;

    // For tests: see docs/testkit.md.
    /// Every new scene has a manual clock, whatever it asks for.
    bool manual_clock = false;
    /// "all", "none", or a list such as "split=0.5,disconnect". Unless it is empty, the server also has /v1/faults.
    std::string faults{};
    std::uint64_t fault_seed = 0;
    /// A file that gets a line of JSON for every frame. "-" is stderr.
    std::string trace{};
};

class Server {
public:
    /// Opens the store and begins to listen. It fails if another server has the folder or the port.
    static Result<Server> start(const ServerOptions& options = {});

    /// A Server that was moved from can only be assigned to or destroyed.
    Server(Server&& other) noexcept;
    Server& operator=(Server&& other) noexcept;
    /// Stops it. Call stop() first to learn whether everything was stored.
    ~Server();

    /// Such as "http://127.0.0.1:7400", for clients of every kind. With TLS, it begins with https.
    [[nodiscard]] const std::string& url() const;

    /// Reads the TLS files again now, without waiting to notice a change. If it fails, the old certificate stays.
    Status reload_certificate();

    /// Runs `work` on the scene's own thread, and waits for it. A missing scene is first created with `settings`.
    /// In a cluster, it fails with `unavailable` if another member owns the scene.
    /// What `work` throws is thrown from here. It returns before the changes are durable.
    /// Any thread may call it, but not from inside `work`, an update or a listener: that could wait for ever.
    Status with_scene(const std::string& name, const SceneSettings& settings,
                      const std::function<void(LiveScene&)>& work);

    /// Ends every connection, stores every scene, and joins the threads. It fails if the store could not take it all.
    /// Calling it again gives the same answer. Afterwards, with_scene() fails with `unavailable`.
    Status stop();

private:
    class Parts;
    explicit Server(std::unique_ptr<Parts> parts);

    std::unique_ptr<Parts> parts_;
};

}  // namespace diorama
