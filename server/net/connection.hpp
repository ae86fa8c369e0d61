// One accepted socket, and what every protocol on it needs. Private to this folder, since it includes Asio.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <span>

#include "client/sockets/stream.hpp"
#include "server/net/access_policy.hpp"
#include "server/net/allowance.hpp"
#include "server/net/certificate.hpp"
#include "server/net/doorbell.hpp"
#include "server/net/input_buffer.hpp"
#include "server/net/network.hpp"

namespace diorama::server {

namespace asio = boost::asio;
using sockets::Buffers;
using sockets::ErrorCode;
using sockets::Socket;
using sockets::Stream;

template <class T = void>
using Task = asio::awaitable<T>;

/// What all connections share.
struct NetworkContext {
    NetworkOptions options;
    AccessPolicy access;
    Service service;
    Metrics& metrics;
    /// Null if there is no TLS.
    std::shared_ptr<Certificate> certificate;
};

/// One thread runs a connection and all of its tasks, so they need no locks.
class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(Socket socket, Peer peer, const NetworkContext& context);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() = default;

    [[nodiscard]] const NetworkContext& context() const { return context_; }
    [[nodiscard]] const NetworkOptions& options() const { return context_.options; }
    Stream& stream() { return stream_; }
    Peer& peer() { return peer_; }
    InputBuffer& input() { return input_; }

    /// Runs a task, then `done`. An exception in it ends this connection alone.
    void spawn(Task<> task, std::function<void()> done);
    /// The same for a function.
    void guarded(const std::function<void()>& work);

    /// Shakes hands with a peer whose input() begins TLS. False if that fails, or takes past the deadline.
    Task<bool> encrypt(Instant deadline);
    /// Adds to input(). False at the end of the stream, or on an error.
    Task<bool> receive();
    /// Waits, between requests, for `count` bytes or for the deadline. Returns whether there is anything to serve.
    Task<bool> await_input(std::size_t count, Instant deadline);
    /// Writes all of the buffers. False if the connection has ended.
    Task<bool> write(Buffers buffers);
    /// Discards input until the peer closes. To close with input unread would reset the stream, and lose our reason.
    Task<> drain();
    void abort();
    [[nodiscard]] bool open() const { return stream_.is_open(); }

    void count_received(std::size_t bytes);
    [[nodiscard]] Instant last_received() const { return last_received_; }
    [[nodiscard]] Instant last_sent() const { return last_sent_; }

    /// Counts a frame or a request against the connection's rate.
    void count_message(std::size_t bytes);
    /// While this is true, the peer is over its rate and should not be read. A wake() follows.
    [[nodiscard]] bool resting() const { return resting_; }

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
    [[nodiscard]] std::function<void()> waker() const { return doorbell_.button(); }

private:
    Stream stream_;
    const NetworkContext& context_;
    Peer peer_;
    InputBuffer input_;
    bool input_ended_ = false;
    Instant last_received_;
    Instant last_sent_;

    Allowance allowance_;
    asio::steady_timer rest_;
    bool resting_ = false;

    asio::steady_timer alarm_;
    std::uint64_t alarms_set_ = 0;
    bool idle_ = false;
    bool closing_ = false;
    bool stopping_ = false;

    asio::steady_timer sleepers_;
    std::function<void()> wake_listener_;
    Doorbell doorbell_;
};

inline Instant now() { return std::chrono::steady_clock::now(); }

inline double in_seconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace diorama::server
