#include "tests/support/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

namespace diorama::testing {
namespace {

[[noreturn]] void fail(const char* call) { throw std::system_error{errno, std::generic_category(), call}; }

template <class SocketAddress>
int connect_to(int family, const SocketAddress& address) {
    const int descriptor = ::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) fail("socket");
    if (::connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return descriptor;
    ::close(descriptor);
    fail("connect");
}

int connect_tcp(std::uint16_t port) {
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int descriptor = connect_to(AF_INET, address);
    const int on = 1;
    ::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return descriptor;
}

int connect_unix(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return connect_to(AF_UNIX, address);
}

bool becomes_ready(int descriptor, short events, Duration timeout) {
    pollfd wanted{descriptor, events, 0};
    for (;;) {
        const int ready = ::poll(&wanted, 1, static_cast<int>(timeout.count()));
        if (ready >= 0) return ready > 0;
        if (errno != EINTR) fail("poll");
    }
}

}  // namespace

ReservedPort::ReservedPort() : descriptor_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
    if (descriptor_ < 0) fail("socket");
    sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    const int on = 1;
    // The option comes last, so that the port is not one that is shared already.
    if (::bind(descriptor_, generic, size) != 0 || ::getsockname(descriptor_, generic, &size) != 0 ||
        ::setsockopt(descriptor_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
        ::close(descriptor_);
        fail("bind");
    }
    number_ = ntohs(address.sin_port);
}

ReservedPort::~ReservedPort() { ::close(descriptor_); }

Socket::Socket(const Address& address, Transport transport)
    : descriptor_{transport == Transport::unix_socket ? connect_unix(address.unix_socket) : connect_tcp(address.port)} {
}

Socket::Socket(Socket&& other) noexcept
    : descriptor_{std::exchange(other.descriptor_, -1)}, received_{std::move(other.received_)} {}

Socket& Socket::operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(received_, other.received_);
    return *this;
}

Socket::~Socket() { close(); }

void Socket::write(std::string_view bytes) const {
    if (write_until_stalled(bytes, patience) < bytes.size()) throw std::runtime_error{"the peer stopped reading"};
}

std::size_t Socket::write_until_stalled(std::string_view bytes, Duration stall) const {
    std::size_t taken = 0;
    while (taken < bytes.size() && becomes_ready(descriptor_, POLLOUT, stall)) {
        const auto count = ::send(descriptor_, &bytes[taken], bytes.size() - taken, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && errno != EAGAIN) fail("send");
        if (count > 0) taken += count;
    }
    return taken;
}

void Socket::finish_writing() const { ::shutdown(descriptor_, SHUT_WR); }

void Socket::close() {
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

bool Socket::receive_more() {
    if (!becomes_ready(descriptor_, POLLIN, patience)) throw std::runtime_error{"the peer sent nothing"};
    std::array<char, 65'536> buffer;
    const auto count = ::recv(descriptor_, buffer.data(), buffer.size(), 0);
    if (count < 0 && errno != ECONNRESET) fail("recv");
    if (count > 0) received_.append(buffer.data(), count);
    return count > 0;
}

std::string Socket::read(std::size_t count) {
    while (received_.size() < count && receive_more()) {
    }
    auto bytes = received_.substr(0, count);
    received_.erase(0, count);
    return bytes;
}

std::string Socket::read_through(std::string_view delimiter) {
    while (received_.find(delimiter) == std::string::npos) {
        if (!receive_more()) return {};
    }
    return read(received_.find(delimiter) + delimiter.size());
}

}  // namespace diorama::testing
