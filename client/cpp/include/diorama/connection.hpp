/// How a Client connects, and what it says about its connection.
#pragma once

#include <chrono>
#include <diorama/node.hpp>
#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace diorama {

inline constexpr std::string_view default_server = "http://127.0.0.1:7400";

/// The tops of the subtrees that a client sees. An empty view is the whole scene.
/// Their ancestors come too, with transforms and attributes only, so that world values are right.
using ViewRoots = std::vector<NodeRef>;

struct ClientOptions {
    /// "http://HOST:PORT", "tcp://HOST:PORT" and "HOST:PORT" use TCP. "ws://HOST:PORT" uses WebSocket, and
    /// "unix:PATH" a Unix socket. "https://" and "wss://" add TLS.
    /// For a cluster, list several with commas between them. They are tried in turn.
    std::string server{default_server};
    /// Empty for a client that only lists, creates and deletes scenes.
    std::string scene{};
    /// Recorded as the author of this client's batches, unless the token names its user.
    std::string user{};
    /// If given, a missing scene is created with these settings.
    std::optional<SceneSettings> create{};
    ViewRoots view{};
    /// False for a pure writer: it keeps no replica, and is sent no changes or events.
    bool subscribe = true;
    /// False to close when the connection is lost.
    bool reconnect = true;
    /// How long a blocking call waits.
    std::chrono::milliseconds timeout = std::chrono::seconds{60};

    /// Needed if the daemon has tokens on.
    std::string token{};
    /// A PEM file of the certificates to trust for TLS. By default, the system's.
    std::string ca_file{};

    Encoding encoding = Encoding::packed;
    /// At most this many deltas a second. By default, one each tick.
    std::optional<double> rate{};
    /// Whether snapshots are compressed. By default they are, unless the server is on this machine.
    std::optional<bool> compress{};

    /// This client's batches show in its replica at once, and are taken back if they are refused. See Client::read().
    bool optimistic = false;
    /// Keeps the recent poses of moving nodes, for Client::read_at().
    bool interpolate = false;
    /// How far behind read_at() shows them, up to 30 s. By default, two deltas. More rides out a worse network.
    std::optional<std::chrono::duration<double>> interpolation_delay{};

    /// The client has a viewer's rights, whatever its token allows. On a relay it then costs the owner nothing.
    bool read_only = false;
};

enum class ConnectionState : std::uint8_t {
    connecting,  ///< The replica can be read, but may be behind. Batches wait.
    connected,
    closed,  ///< For good.
};

std::string_view to_string(ConnectionState state);

struct ConnectionStatus {
    ConnectionState state = ConnectionState::connecting;
    /// Why the connection was lost, or the client closed.
    std::optional<Error> reason{};
};

}  // namespace diorama
