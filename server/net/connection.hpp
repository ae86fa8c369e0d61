// One accepted socket, and what every protocol on it needs. Private to this folder, since it includes Asio.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <span>

#include "server/net/access_policy.hpp"
#include "server/net/input_buffer.hpp"
#include "server/net/network.hpp"

namespace diorama::server {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

/// The one stream type, for TCP and Unix sockets alike: each further type would compile all of Beast again.
using Stream = asio::generic::stream_protocol::socket;

template <class T = void>
using Task = asio::awaitable<T>;

/// What all connections share.
struct NetworkContext {
    NetworkOptions options;
    AccessPolicy access;
    Service service;
    Metrics& metrics;
};

/// One thread runs a connection and all of its tasks, so they need no locks.
class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(Stream stream, const NetworkContext& context);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    [[nodiscard]] const NetworkContext& context() const { return context_; }
    [[nodiscard]] const NetworkOptions& options() const { return context_.options; }
    Stream& stream() { return stream_; }
    Peer& peer() { return peer_; }
    InputBuffer& input() { return input_; }

    /// Runs a task, then `done`. An exception in it ends this connection alone.
    void spawn(Task<> task, std::function<void()> done);

    /// Adds to input(). False at the end of the stream, or on an error.
    Task<bool> receive();
    /// Waits, between requests, for `count` bytes or for `time`. Returns whether there is anything to serve.
    Task<bool> await_input(std::size_t count, std::chrono::milliseconds time);
    /// Makes receive() see the end of the stream. Writing goes on.
    void finish_reading();
    /// Writes all of the buffers, and uses them up. False if the connection has ended.
    Task<bool> write(std::span<asio::const_buffer> buffers);
    void finish_writing();
    /// Discards input until the peer closes. To close with input unread would reset the stream, and lose our reason.
    Task<> drain();
    void abort();
    [[nodiscard]] bool open() const { return stream_.is_open(); }

    void count_received(std::size_t bytes);
    void count_sent(std::size_t bytes);
    [[nodiscard]] Instant last_received() const { return last_received_; }
    [[nodiscard]] Instant last_sent() const { return last_sent_; }

    /// Replaces the connection's one alarm. It does nothing once the connection is closing.
    void set_alarm(Instant time, std::function<void()> ring);
    /// Aborts the connection once its grace has passed.
    void begin_closing();
    /// The server is stopping: the protocol should finish what it is doing.
    void stop();
    [[nodiscard]] bool stopping() const { return stopping_; }

    /// Waits for the next wake(). Check the condition again after it.
    Task<> woken();
    void wake();
    /// `listener` runs at each wake(), before the waiting tasks do.
    void on_wake(std::function<void()> listener) { wake_listener_ = std::move(listener); }
    /// Causes a wake(). Any thread may call the function, also after the connection and the network have gone.
    [[nodiscard]] std::function<void()> waker() const;

private:
    struct Doorbell;

    void guarded(const std::function<void()>& work);

    Stream stream_;
    const NetworkContext& context_;
    Peer peer_;
    InputBuffer input_;
    bool input_ended_ = false;
    Instant last_received_;
    Instant last_sent_;

    asio::steady_timer alarm_;
    std::uint64_t alarms_set_ = 0;
    bool idle_ = false;
    bool closing_ = false;
    bool stopping_ = false;

    asio::steady_timer sleepers_;
    std::function<void()> wake_listener_;
    std::shared_ptr<Doorbell> doorbell_;
};

inline Instant now() { return std::chrono::steady_clock::now(); }

inline double in_seconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace diorama::server
