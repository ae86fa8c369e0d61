// A loopback proxy that makes a connection misbehave.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace diorama::testing {

class Proxy {
public:
    explicit Proxy(std::uint16_t server_port);
    Proxy(const Proxy&) = delete;
    Proxy& operator=(const Proxy&) = delete;
    ~Proxy();

    [[nodiscard]] std::uint16_t port() const { return port_; }
    [[nodiscard]] std::string url(const std::string& scheme = "tcp") const;

    /// While stalled, nothing passes from the server to the client.
    void stall(bool stalled);
    /// Holds each piece of data, in either direction, for a random time up to this. The order is kept.
    void delay(std::chrono::microseconds longest) { longest_delay_ = longest; }
    /// Ends the present connections. What a stall held back is lost.
    void cut();
    /// Lets that many more bytes reach the client, and then cuts, most likely inside a frame.
    void cut_after(std::size_t bytes) { allowance_ = bytes; }
    /// While down, it cuts every connection at once.
    void set_down(bool down);

private:
    void accept_all();
    void pump(int from, int to, bool to_client);

    std::uint16_t server_port_;
    std::uint16_t port_ = 0;
    int listener_;
    std::atomic<std::size_t> allowance_ = SIZE_MAX;
    std::atomic<std::chrono::microseconds> longest_delay_{};

    std::mutex mutex_;
    std::condition_variable changed_;
    bool stalled_ = false;
    bool down_ = false;
    std::vector<int> sockets_;
    std::vector<std::thread> pumps_;
    std::thread acceptor_;
};

}  // namespace diorama::testing
