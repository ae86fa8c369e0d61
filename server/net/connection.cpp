#include "server/net/connection.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <mutex>

#include "server/net/listen.hpp"

namespace diorama::server {

/// The part of a connection that other threads may hold.
struct Connection::Doorbell : std::enable_shared_from_this<Doorbell> {
    void ring() {
        const std::scoped_lock lock{mutex};
        if (connection == nullptr || std::exchange(ringing, true)) return;
        asio::post(connection->sleepers_.get_executor(), [self = shared_from_this()] { self->answer(); });
    }

    void answer() {
        {
            const std::scoped_lock lock{mutex};
            ringing = false;
        }
        // Only this thread clears the pointer.
        if (connection != nullptr) connection->wake();
    }

    std::mutex mutex;
    Connection* connection = nullptr;
    bool ringing = false;
};

Connection::Connection(Stream stream, const NetworkContext& context)
    : stream_{std::move(stream)},
      context_{context},
      last_received_{now()},
      last_sent_{last_received_},
      alarm_{stream_.get_executor()},
      sleepers_{stream_.get_executor(), Instant::max()},
      doorbell_{std::make_shared<Doorbell>()} {
    doorbell_->connection = this;
    ErrorCode error;
    const auto endpoint = stream_.remote_endpoint(error);
    peer_ = error ? Peer{.address = "unknown", .local = false} : peer_at(endpoint);
}

Connection::~Connection() {
    const std::scoped_lock lock{doorbell_->mutex};
    doorbell_->connection = nullptr;
}

void Connection::spawn(Task<> task, std::function<void()> done) {
    asio::co_spawn(stream_.get_executor(), std::move(task),
                   [self = shared_from_this(), done = std::move(done)](const std::exception_ptr& failure) {
                       if (failure) self->guarded([&] { std::rethrow_exception(failure); });
                       done();
                   });
}

void Connection::guarded(const std::function<void()>& work) {
    try {
        work();
        return;
    } catch (const std::exception& error) {
        spdlog::error("a connection failed: {}", quote(error.what()));
    } catch (...) {
        spdlog::error("a connection failed");
    }
    abort();
}

Task<bool> Connection::receive() {
    // The end of a stream is reported once: Asio would wait for ever on a second read.
    if (input_ended_) co_return false;
    ErrorCode error;
    const auto room = input_.room();
    const auto count = co_await stream_.async_read_some(asio::buffer(room.data(), room.size()),
                                                        asio::redirect_error(asio::use_awaitable, error));
    input_.received(count);
    count_received(count);
    input_ended_ = error.failed();
    co_return !input_ended_;
}

Task<bool> Connection::await_input(std::size_t count, std::chrono::milliseconds time) {
    set_alarm(now() + time, [this] { finish_reading(); });
    idle_ = true;
    for (bool more = true; more && !stopping_ && input_.size() < count;) more = co_await receive();
    idle_ = false;
    co_return !stopping_ && !input_.empty();
}

Task<bool> Connection::write(std::span<asio::const_buffer> buffers) {
    while (!buffers.empty()) {
        ErrorCode error;
        auto count = co_await stream_.async_write_some(buffers, asio::redirect_error(asio::use_awaitable, error));
        if (error) co_return false;
        count_sent(count);
        for (; !buffers.empty() && count >= buffers.front().size(); buffers = buffers.subspan(1)) {
            count -= buffers.front().size();
        }
        if (count > 0) buffers.front() += count;
    }
    co_return true;
}

// These fail only on a socket that has already ended, which its next read reports.
// NOLINTBEGIN(bugprone-unused-return-value)
void Connection::finish_writing() {
    ErrorCode ignored;
    stream_.shutdown(Stream::shutdown_send, ignored);
}

void Connection::finish_reading() {
    ErrorCode ignored;
    stream_.shutdown(Stream::shutdown_receive, ignored);
}

void Connection::abort() {
    ErrorCode ignored;
    stream_.close(ignored);
    sleepers_.cancel();
}
// NOLINTEND(bugprone-unused-return-value)

Task<> Connection::drain() {
    begin_closing();
    // GCC 12 miscompiles `while (co_await ...)` in a coroutine with no local variable.
    for (bool more = true; more; input_.consume(input_.size())) more = co_await receive();
}

void Connection::count_received(std::size_t bytes) {
    context_.metrics.bytes_received.add(bytes);
    if (bytes > 0) last_received_ = now();
}

void Connection::count_sent(std::size_t bytes) {
    context_.metrics.bytes_sent.add(bytes);
    last_sent_ = now();
}

void Connection::set_alarm(Instant time, std::function<void()> ring) {
    if (closing_) return;
    alarm_.expires_at(time);
    // An alarm that was already due cannot be cancelled, so each checks that it is still the latest.
    alarm_.async_wait([weak = weak_from_this(), number = ++alarms_set_, ring = std::move(ring)](ErrorCode error) {
        const auto self = weak.lock();
        if (!error && self && self->alarms_set_ == number) self->guarded(ring);
    });
}

void Connection::begin_closing() {
    set_alarm(now() + options().close_grace, [this] { abort(); });
    closing_ = true;
}

void Connection::stop() {
    stopping_ = true;
    if (idle_) abort();
    begin_closing();
    wake();
}

Task<> Connection::woken() {
    ErrorCode cancelled;
    co_await sleepers_.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
}

void Connection::wake() {
    if (wake_listener_) guarded(wake_listener_);
    sleepers_.cancel();
}

std::function<void()> Connection::waker() const {
    return [doorbell = doorbell_] { doorbell->ring(); };
}

}  // namespace diorama::server
