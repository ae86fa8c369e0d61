// Opens listening sockets.
#pragma once

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <diorama/result.hpp>
#include <string>

#include "server/service.hpp"

namespace diorama::server {

using Acceptor = boost::asio::basic_socket_acceptor<boost::asio::generic::stream_protocol>;

struct TcpListener {
    Acceptor acceptor;
    /// As a URL spells it.
    std::string host;
    std::uint16_t port = 0;
};

/// `address` is HOST:PORT.
Result<TcpListener> listen_on_tcp(boost::asio::io_context& io, std::string_view address);

/// Replaces a socket file that nobody listens on. Anything else at `path` is left alone, and is a `conflict`.
Result<Acceptor> listen_on_unix_socket(boost::asio::io_context& io, const std::string& path);

/// Its address, and whether it is local.
Peer peer_at(const Acceptor::endpoint_type& endpoint);

}  // namespace diorama::server
