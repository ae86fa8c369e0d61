// An event loop with a timer and at most one connection.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "client/cpp/transport/address.hpp"
#include "protocol/frame.hpp"
#include "protocol/support.hpp"

namespace diorama::client {

class Network {
public:
    /// Called inside run(). A connection says nothing more once close() has been called.
    class Events {
    public:
        virtual void on_wake() = 0;
        virtual void on_open() = 0;
        virtual void on_bytes(std::span<const std::uint8_t> bytes) = 0;
        virtual void on_lost(const Error& cause) = 0;

    protected:
        ~Events() = default;
    };

    Network(std::vector<Address> addresses, Events& events);
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    ~Network();

    /// Returns after stop().
    void run();
    /// The one method that another thread may call.
    void wake();

    /// on_wake() comes no later than `time`.
    void wake_by(Instant time);
    /// Connects to the next address. If there are several, it gives up on one that falls silent.
    void open();
    /// The next open() tries the same address once more.
    void stay();
    void send(std::vector<protocol::Frame> frames);
    void close();
    void stop();

private:
    class Loop;
    std::unique_ptr<Loop> loop_;
};

}  // namespace diorama::client
