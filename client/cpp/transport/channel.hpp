// One connection to a server, as a stream of bytes. Only network.cpp, which defines it, and web.cpp include this.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "client/cpp/transport/address.hpp"
#include "client/sockets/stream.hpp"
#include "protocol/frame.hpp"

namespace diorama::client {

/// A TCP or Unix socket, with TLS if its address asks for that. It keeps itself alive until its handlers have run.
class Channel : public std::enable_shared_from_this<Channel> {
public:
    using Socket = sockets::Socket;
    using Opened = std::function<void(Status)>;
    using Transferred = std::function<void(boost::system::error_code, std::size_t bytes)>;

    Channel(boost::asio::io_context& io, Address address);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    virtual ~Channel() = default;

    virtual void open(Opened done);
    /// What it read lies in received() until the next read.
    virtual void read(Transferred done);
    /// One write at a time.
    virtual void write(std::vector<protocol::Frame> frames, Transferred done);
    void close();

    std::vector<std::uint8_t>& received() { return received_; }
    sockets::Stream& stream() { return stream_; }

protected:
    [[nodiscard]] const Address& address() const { return address_; }
    [[nodiscard]] Error cannot_connect(std::string_view cause) const;

private:
    void connect(const std::vector<Socket::endpoint_type>& endpoints, Opened done);
    void encrypt(Opened done);

    Address address_;
    boost::asio::ip::tcp::resolver resolver_;
    sockets::Stream stream_;
    bool closed_ = false;
    std::vector<std::uint8_t> received_;
};

std::shared_ptr<Channel> make_websocket_channel(boost::asio::io_context& io, Address address);

}  // namespace diorama::client
