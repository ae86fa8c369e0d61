// Blocking sockets that share no code with the product's.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tests/support/wait.hpp"

namespace diorama::testing {

enum class Transport : std::uint8_t { tcp, unix_socket, websocket };

/// Where a server on this machine listens.
struct Address {
    std::uint16_t port = 0;
    std::string unix_socket{};
};

/// A loopback port that the system gives to nobody else, even while the server that it is meant for is down. That
/// server must set SO_REUSEADDR. While it does not listen, connections are refused.
class ReservedPort {
public:
    ReservedPort();
    ReservedPort(const ReservedPort&) = delete;
    ReservedPort& operator=(const ReservedPort&) = delete;
    ~ReservedPort();

    [[nodiscard]] std::uint16_t number() const { return number_; }

private:
    int descriptor_;
    std::uint16_t number_ = 0;
};

/// Each call throws if the peer neither answers nor closes within `patience`.
class Socket {
public:
    /// Connects to 127.0.0.1, or to the Unix socket. Throws if nothing listens.
    explicit Socket(const Address& address, Transport transport = Transport::tcp);
    Socket(Socket&& other) noexcept;
    Socket& operator=(Socket&& other) noexcept;
    ~Socket();

    /// Throws if the peer has closed the connection.
    void write(std::string_view bytes) const;
    /// Writes until the peer has taken nothing for `stall`, and returns how many bytes it took.
    [[nodiscard]] std::size_t write_until_stalled(std::string_view bytes, Duration stall) const;
    /// The peer reads the end of the stream, and can still answer.
    void finish_writing() const;
    void close();

    /// Fewer bytes only if the stream ends first.
    std::string read(std::size_t count);
    /// Up to and including `delimiter`. Empty if the stream ends first.
    std::string read_through(std::string_view delimiter);
    std::string read_to_end() { return read(std::string::npos); }

private:
    bool receive_more();

    int descriptor_ = -1;
    std::string received_;
};

}  // namespace diorama::testing
