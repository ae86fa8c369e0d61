// The listening sockets, and the threads that serve their connections.
#pragma once

#include <chrono>
#include <diorama/limits.hpp>
#include <diorama/server_network.hpp>
#include <memory>
#include <string>
#include <vector>

#include "server/metrics.hpp"
#include "server/service.hpp"

namespace diorama::server {

struct NetworkOptions {
    /// HOST:PORT. Port 0 picks a free one.
    std::string listen = "127.0.0.1:0";
    /// Whether `listen` may be an address beyond loopback. Set it only if the service asks for tokens.
    bool beyond_loopback = false;
    /// A path, or empty for none.
    std::string unix_socket{};
    std::vector<std::string> allowed_hosts{};
    std::vector<std::string> allowed_origins{};
    std::size_t threads = 1;

    TlsOptions tls{};
    std::chrono::milliseconds certificate_check_interval = std::chrono::seconds{1};

    std::size_t connections_max = 16'384;
    ClientLimits per_client{};
    std::size_t header_bytes_max = 64 * limits::kibibyte;
    /// A connection is not read while this much of its input has live tickets.
    std::size_t input_bytes_max = 16 * limits::mebibyte;
    std::size_t input_frames_max = 1024;
    /// A connection's requests wait while this much of its output is unwritten.
    std::size_t backlog_bytes_max = limits::connection_backlog_bytes;

    std::chrono::milliseconds silence_time = limits::silence_time;
    std::chrono::milliseconds heartbeat_interval = limits::heartbeat_interval;
    /// How long a closing connection has to take what is queued for it.
    std::chrono::milliseconds close_grace = std::chrono::seconds{2};
};

/// Peer::address over the Unix socket.
inline constexpr std::string_view unix_peer_address = "unix";

/// Serves raw frames, WebSocket and HTTP on one TCP port, each with or without TLS, and the same on a Unix socket.
class Network {
public:
    /// `metrics`, and whatever `service` uses, must outlive the Network.
    static Result<std::unique_ptr<Network>> start(NetworkOptions options, Service service, Metrics& metrics);

    /// Stops accepting, gives each connection its grace, and joins the threads. The service is not called after it.
    virtual ~Network() = default;

    [[nodiscard]] virtual std::uint16_t port() const = 0;
    /// Such as "http://127.0.0.1:7400", or with https if there is a certificate.
    [[nodiscard]] virtual std::string url() const = 0;
    /// Reads the certificate and key again now, as it does by itself when they change. Any thread may call it.
    virtual Status reload_certificate() = 0;
};

/// Whether only this machine can reach HOST:PORT. Fails with `invalid_argument` if it is not such an address.
Result<bool> is_loopback_address(std::string_view address);

/// Lets the process open as many files as the system allows it: each connection takes one.
void raise_descriptor_limit();

}  // namespace diorama::server
