// A client that is only the wire protocol, for tests that must see or withhold single messages.
#pragma once

#include <list>

#include "protocol/messages.hpp"
#include "tests/support/frame_socket.hpp"

namespace diorama::testing {

/// It acknowledges nothing and sends no heartbeat by itself, and stalls for as long as nobody receives.
///
///     RawPeer peer{daemon.address(), Transport::websocket};
///     peer.hello({.scene = "lab"});
///     peer.send(protocol::Sync{1});
///     auto done = peer.expect<protocol::Done>();
class RawPeer {
public:
    explicit RawPeer(const Address& address, Transport transport = Transport::tcp);
    RawPeer(RawPeer&& other) noexcept;
    RawPeer& operator=(RawPeer&& other) noexcept;
    ~RawPeer();

    void send(const protocol::Message& message);
    /// Sends any bytes in place of a frame.
    void send_bytes(std::string_view bytes) { frames_.send(bytes); }
    /// Sends the Hello, with this build's version if it has none, and expects Welcome.
    protocol::Welcome hello(protocol::Hello hello);

    /// The next message other than a heartbeat, or nothing once the server has closed the connection.
    std::optional<protocol::Message> receive();

    /// The next message of one type. Those of other types are kept for later calls.
    /// Throws if the connection ends first, or at a Failure that was not asked for.
    template <class Wanted>
    Wanted expect() {
        return std::get<Wanted>(take([](const auto& message) { return std::holds_alternative<Wanted>(message); }));
    }

    Socket& socket() { return frames_.socket(); }

private:
    protocol::Message take(bool (*wanted)(const protocol::Message&));
    std::optional<protocol::Message> read();

    FrameSocket frames_;
    std::list<protocol::Message> kept_;
};

/// The frame of a message.
std::string bytes_of(const protocol::Message& message);

}  // namespace diorama::testing
