#include "server/net/connection.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace diorama::server {
namespace {

/// A rest earns this much more than it owes, so that a fast sender does not cost a timer for each message.
constexpr std::chrono::milliseconds rest_margin{5};

}  // namespace

Connection::Connection(Socket socket, Peer peer, const NetworkContext& context)
    : stream_{std::move(socket)},
      context_{context},
      peer_{std::move(peer)},
      last_received_{now()},
      last_sent_{last_received_},
      allowance_{options().per_client.messages_per_s, static_cast<double>(options().per_client.bytes_per_s)},
      rest_{stream_.get_executor()},
      alarm_{stream_.get_executor()},
      sleepers_{stream_.get_executor(), Instant::max()},
      doorbell_{stream_.get_executor(), [this] { wake(); }} {
    stream_.on_sent([this](std::size_t bytes) {
        context_.metrics.bytes_sent.add(bytes);
        last_sent_ = now();
    });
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

Task<bool> Connection::encrypt(Instant deadline) {
    auto tls = sockets::Tls::server(context_.certificate->context(), stream_.socket().native_handle(), input_.bytes());
    input_.consume(input_.size());
    set_alarm(deadline, [this] { abort(); });
    idle_ = true;
    ErrorCode error;
    auto token = asio::redirect_error(asio::use_awaitable, error);
    const auto start = [&](auto done) { stream_.encrypt(std::move(tls), std::move(done)); };
    co_await asio::async_initiate<decltype(token), Stream::Signature>(start, token);
    idle_ = false;
    if (error) spdlog::debug("no TLS handshake with {}: {}", peer_.address, stream_.explain(error));
    peer_.encrypted = !error;
    co_return peer_.encrypted;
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

Task<bool> Connection::await_input(std::size_t count, Instant deadline) {
    set_alarm(deadline, [this] { stream_.finish_reading(); });
    idle_ = true;
    for (bool more = true; more && !stopping_ && input_.size() < count;) more = co_await receive();
    idle_ = false;
    co_return !stopping_ && !input_.empty();
}

Task<bool> Connection::write(Buffers buffers) {
    ErrorCode error;
    co_await stream_.async_write_some(buffers, asio::redirect_error(asio::use_awaitable, error));
    co_return !error;
}

void Connection::abort() {
    stream_.close();
    sleepers_.cancel();
}

Task<> Connection::drain() {
    begin_closing();
    // GCC 12 miscompiles `while (co_await ...)` in a coroutine with no local variable.
    for (bool more = true; more; input_.consume(input_.size())) more = co_await receive();
}

void Connection::count_received(std::size_t bytes) {
    context_.metrics.bytes_received.add(bytes);
    if (bytes > 0) last_received_ = now();
}

void Connection::count_message(std::size_t bytes) {
    const auto time = now();
    allowance_.spend(bytes, time);
    if (allowance_.paid_at() <= time || std::exchange(resting_, true)) return;
    rest_.expires_at(allowance_.paid_at() + rest_margin);
    rest_.async_wait([weak = weak_from_this()](ErrorCode /*cancelled*/) {
        const auto self = weak.lock();
        if (!self) return;
        self->resting_ = false;
        self->wake();
    });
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

}  // namespace diorama::server
