// Frames as plain bytes, over any transport.
#pragma once

#include <optional>

#include "tests/support/http.hpp"

namespace diorama::testing {

/// The first byte of a WebSocket frame.
enum class WebSocketPart : std::uint8_t {
    first_of_binary = 0x02,
    last = 0x80,
    text = 0x81,
    binary = 0x82,
    ping = 0x89
};

/// The headers that ask for a WebSocket.
Headers websocket_headers();

/// `payload` as one WebSocket frame from a client.
std::string websocket_frame(std::string_view payload, WebSocketPart part = WebSocketPart::binary);

/// `body` behind its size prefix.
std::string size_prefixed(std::string_view body);

/// Nothing is read except in receive(), so a test stalls by not calling it.
class FrameSocket {
public:
    FrameSocket(const Address& address, Transport transport);

    /// Sends the bytes as they are, or as one binary WebSocket message.
    void send(std::string_view frame) { socket_.write(on_the_wire(frame)); }
    [[nodiscard]] std::string on_the_wire(std::string_view frame) const;
    /// One frame with its prefix, or nothing once the server has closed the connection.
    std::optional<std::string> receive();

    Socket& socket() { return socket_; }

private:
    std::optional<std::string> receive_websocket_message();

    Socket socket_;
    bool websocket_;
};

}  // namespace diorama::testing
