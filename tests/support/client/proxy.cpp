#include "tests/support/client/proxy.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <random>
#include <system_error>

namespace diorama::testing {
namespace {

sockaddr_in loopback(std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int new_socket() {
    const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return descriptor;
}

}  // namespace

Proxy::Proxy(std::uint16_t server_port) : server_port_{server_port}, listener_{new_socket()} {
    auto address = loopback(0);
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_, generic, size) != 0 || listen(listener_, 64) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
        throw std::system_error{errno, std::generic_category(), "the proxy cannot listen"};
    }
    port_ = ntohs(address.sin_port);
    acceptor_ = std::thread{[this] { accept_all(); }};
}

Proxy::~Proxy() {
    shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    cut();
    stall(false);
    for (auto& pump : pumps_) pump.join();
    for (const int descriptor : sockets_) close(descriptor);
    close(listener_);
}

std::string Proxy::url(const std::string& scheme) const { return scheme + "://127.0.0.1:" + std::to_string(port_); }

void Proxy::stall(bool stalled) {
    const std::lock_guard lock{mutex_};
    stalled_ = stalled;
    changed_.notify_all();
}

void Proxy::cut() {
    const std::lock_guard lock{mutex_};
    for (const int descriptor : sockets_) shutdown(descriptor, SHUT_RDWR);
}

void Proxy::set_down(bool down) {
    {
        const std::lock_guard lock{mutex_};
        down_ = down;
    }
    if (down) cut();
}

void Proxy::accept_all() {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        const std::lock_guard lock{mutex_};
        const int server = new_socket();
        const auto address = loopback(server_port_);
        if (down_ || connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
            close(client);
            close(server);
            continue;
        }
        sockets_.insert(sockets_.end(), {client, server});
        pumps_.emplace_back([=, this] { pump(client, server, false); });
        pumps_.emplace_back([=, this] { pump(server, client, true); });
    }
}

void Proxy::pump(int from, int to, bool to_client) {
    std::array<char, 16384> buffer{};
    std::minstd_rand random{static_cast<unsigned>(from)};
    for (ssize_t received = 0; (received = recv(from, buffer.data(), buffer.size(), 0)) > 0;) {
        auto passing = static_cast<std::size_t>(received);
        if (const auto longest = longest_delay_.load(); longest.count() > 0) {
            std::this_thread::sleep_for(std::chrono::microseconds{random() % longest.count()});
        }
        if (to_client) {
            std::unique_lock lock{mutex_};
            changed_.wait(lock, [&] { return !stalled_; });
            const auto allowed = allowance_.load();
            allowance_ = passing > allowed ? SIZE_MAX : allowed - passing;
            passing = std::min(passing, allowed);
        }
        if (send(to, buffer.data(), passing, MSG_NOSIGNAL) != received) break;
    }
    shutdown(from, SHUT_RDWR);
    shutdown(to, SHUT_RDWR);
}

}  // namespace diorama::testing
