#include "server/net/listen.hpp"

#include <sys/un.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <charconv>
#include <filesystem>

#include "client/sockets/descriptors.hpp"
#include "protocol/support.hpp"
#include "server/net/network.hpp"

namespace diorama::server {
namespace {

namespace asio = boost::asio;
using Endpoint = asio::generic::stream_protocol::endpoint;
using TcpEndpoint = asio::ip::tcp::endpoint;

Result<TcpEndpoint> parse_endpoint(std::string_view text) {
    const auto unreadable = invalid(fmt::format("the address {} is not like 127.0.0.1:7400", quote(text)));
    const auto colon = text.rfind(':');
    if (colon == std::string_view::npos) return unreadable;

    std::uint16_t port = 0;
    const auto digits = text.substr(colon + 1);
    const auto parsed = std::from_chars(digits.begin(), digits.end(), port);
    if (parsed.ec != std::errc{} || parsed.ptr != digits.end()) return unreadable;

    auto host = text.substr(0, colon);
    if (host == "localhost") host = "127.0.0.1";
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    boost::system::error_code error;
    const auto address = asio::ip::make_address(host, error);
    if (error) return unreadable;
    return TcpEndpoint{address, port};
}

Result<Acceptor> listen_on(asio::io_context& io, const Endpoint& endpoint, std::string_view name) {
    try {
        // This sets SO_REUSEADDR, so a restarted daemon gets its port back at once.
        Acceptor acceptor{io, endpoint};
        sockets::keep_from_children(acceptor.native_handle());
        return acceptor;
    } catch (const boost::system::system_error& error) {
        return make_error(Errc::unavailable, "cannot listen on {}: {}", quote(name), error.code().message());
    }
}

bool is_stale(const asio::local::stream_protocol::endpoint& endpoint) {
    // Not Asio's connect, which would wait on a listener whose queue is full.
    const int probe = ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0) return false;
    const bool refused = ::connect(probe, endpoint.data(), endpoint.size()) != 0 && errno == ECONNREFUSED;
    ::close(probe);
    return refused;
}

Status clear_path(const asio::local::stream_protocol::endpoint& endpoint) {
    const auto path = endpoint.path();
    std::error_code left_to_bind;
    const auto status = std::filesystem::symlink_status(path, left_to_bind);
    if (!std::filesystem::exists(status)) return {};
    if (!std::filesystem::is_socket(status)) {
        return make_error(Errc::conflict, "cannot listen on {}: it exists and is not a socket", quote(path));
    }
    if (!is_stale(endpoint)) {
        return make_error(Errc::conflict, "cannot listen on {}: another program is listening there", quote(path));
    }
    std::filesystem::remove(path, left_to_bind);
    return {};
}

}  // namespace

Result<bool> is_loopback_address(std::string_view address) {
    DIORAMA_LET(endpoint, parse_endpoint(address));
    return endpoint.address().is_loopback();
}

Peer peer_at(const Endpoint& endpoint) {
    if (endpoint.protocol().family() == AF_UNIX) return {.address = std::string{unix_peer_address}};
    TcpEndpoint tcp;
    std::memcpy(tcp.data(), endpoint.data(), std::min(endpoint.size(), tcp.capacity()));
    auto address = tcp.address();
    if (address.is_v6() && address.to_v6().is_v4_mapped()) {
        address = asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
    }
    return {.address = address.to_string(), .local = address.is_loopback()};
}

Result<TcpListener> listen_on_tcp(asio::io_context& io, std::string_view address) {
    DIORAMA_LET(endpoint, parse_endpoint(address));
    DIORAMA_LET(acceptor, listen_on(io, endpoint, address));
    const auto bound = acceptor.local_endpoint();
    std::memcpy(endpoint.data(), bound.data(), endpoint.size());
    const auto host = endpoint.address().to_string();
    return TcpListener{std::move(acceptor), endpoint.address().is_v6() ? "[" + host + "]" : host, endpoint.port()};
}

Result<Acceptor> listen_on_unix_socket(asio::io_context& io, const std::string& path) {
    DIORAMA_TRY(check_limit(path.size(), sizeof(sockaddr_un::sun_path) - 1, "bytes in the Unix socket's path"));
    const asio::local::stream_protocol::endpoint endpoint{path};
    DIORAMA_TRY(clear_path(endpoint));
    return listen_on(io, endpoint, path);
}

}  // namespace diorama::server
