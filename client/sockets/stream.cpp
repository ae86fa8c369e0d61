#include "client/sockets/stream.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <boost/asio/post.hpp>

namespace diorama::sockets {
namespace {

namespace asio = boost::asio;
using Outcome = Attempt::Outcome;

/// Buffers for one system call.
constexpr std::size_t gathered_max = 128;
/// One try moves about this much at most, so that a fast peer does not keep the thread from the others.
constexpr std::size_t turn_bytes = std::size_t{1} << 20U;

Attempt after_call(ssize_t count, Outcome if_blocked) {
    if (count >= 0) return {Outcome::done, static_cast<std::size_t>(count)};
    if (errno == EAGAIN || errno == EINTR) return {if_blocked};
    return {Outcome::failed, 0, errno};
}

ErrorCode error_of(const Attempt& attempt) {
    if (attempt.outcome == Outcome::ended) return asio::error::eof;
    return {attempt.cause, boost::system::system_category()};
}

void drop_front(Buffers& buffers, std::size_t bytes) {
    auto rest = buffers.begin();
    for (; rest != buffers.end() && bytes >= rest->size(); ++rest) bytes -= rest->size();
    if (rest != buffers.end()) *rest += bytes;
    buffers.erase(buffers.begin(), rest);
}

}  // namespace

Stream::Stream(Socket socket)
    : socket_{std::move(socket)}, turn_{socket_.get_executor(), asio::steady_timer::time_point::max()} {}

void Stream::persist(Try attempt, Done done) {
    // Once closed, the descriptor's number may be another connection's.
    const Attempt last = is_open() ? attempt() : Attempt{Outcome::failed, 0, ECANCELED};
    if (last.outcome != Outcome::needs_input && last.outcome != Outcome::needs_room) {
        asio::post(get_executor(), [last, done = std::move(done)]() mutable { done(error_of(last), last.bytes); });
        return;
    }
    socket_.async_wait(last.outcome == Outcome::needs_input ? Socket::wait_read : Socket::wait_write,
                       [this, attempt = std::move(attempt), done = std::move(done)](ErrorCode error) mutable {
                           if (error) return done(error, 0);
                           persist(std::move(attempt), std::move(done));
                       });
}

void Stream::encrypt(std::unique_ptr<Tls> tls, Done done) {
    tls_ = std::move(tls);
    persist([this] { return tls_->shake_hands(); }, std::move(done));
}

std::string Stream::explain(const ErrorCode& error) const {
    if (tls_ && !tls_->failure().empty()) return tls_->failure();
    return error == asio::error::eof ? "the other end closed the connection" : error.message();
}

void Stream::read_some(asio::mutable_buffer room, Done done) {
    if (!tls_) return socket_.async_read_some(room, std::move(done));
    persist([this, room] { return read_records(room); }, std::move(done));
}

Attempt Stream::read_records(asio::mutable_buffer room) {
    std::size_t total = 0;
    while (room.size() > 0 && total < turn_bytes) {
        const Attempt attempt = tls_->read({static_cast<std::uint8_t*>(room.data()), room.size()});
        if (attempt.outcome != Outcome::done) return total > 0 ? Attempt{Outcome::done, total} : attempt;
        room += attempt.bytes;
        total += attempt.bytes;
    }
    return {Outcome::done, total};
}

void Stream::write(Buffers buffers, Done done) {
    if (writing_) {
        turn_.async_wait([this, buffers = std::move(buffers), done = std::move(done)](ErrorCode /*cancelled*/) mutable {
            write(std::move(buffers), std::move(done));
        });
        return;
    }
    writing_ = true;
    const std::size_t bytes = asio::buffer_size(buffers);
    persist([this, buffers = std::move(buffers)]() mutable { return write_while_possible(buffers); },
            [this, bytes, done = std::move(done)](ErrorCode error, std::size_t) mutable {
                writing_ = false;
                turn_.cancel();
                done(error, error ? 0 : bytes);
            });
}

void Stream::try_write(Buffers& buffers) {
    // A failure is met again by the write() of the rest.
    if (!writing_ && is_open()) write_while_possible(buffers);
}

Attempt Stream::write_while_possible(Buffers& buffers) {
    drop_front(buffers, 0);
    for (std::size_t total = 0; !buffers.empty();) {
        if (total >= turn_bytes) return {Outcome::needs_room};
        const Attempt attempt = tls_ ? write_record(buffers) : write_plain(buffers);
        if (attempt.outcome != Outcome::done) return attempt;
        drop_front(buffers, attempt.bytes);
        total += attempt.bytes;
        if (on_sent_) on_sent_(attempt.bytes);
    }
    return {};
}

Attempt Stream::write_plain(std::span<const asio::const_buffer> buffers) {
    std::array<iovec, gathered_max>
        parts;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled as far as it is used
    msghdr message{.msg_iov = parts.data(), .msg_iovlen = std::min(buffers.size(), parts.size())};
    for (std::size_t at = 0; at < message.msg_iovlen; ++at) {
        parts[at] = {const_cast<void*>(buffers[at].data()), buffers[at].size()};
    }
    return after_call(::sendmsg(socket_.native_handle(), &message, MSG_DONTWAIT | MSG_NOSIGNAL), Outcome::needs_room);
}

Attempt Stream::write_record(std::span<const asio::const_buffer> buffers) {
    if (const auto& first = buffers.front(); buffers.size() == 1 || first.size() >= Tls::record_bytes) {
        return tls_->write({static_cast<const std::uint8_t*>(first.data()), first.size()});
    }
    // Small buffers share a record, and so a system call.
    std::array<std::uint8_t, Tls::record_bytes> record;  // NOLINT(cppcoreguidelines-pro-type-member-init): the same
    const std::size_t bytes = asio::buffer_copy(asio::buffer(record), buffers);
    return tls_->write(std::span{record}.first(bytes));
}

// A shutdown fails only on a socket that has already ended, which its next read reports.

void Stream::finish_writing() {
    if (!is_open()) return;
    if (tls_) tls_->finish_writing();
    ::shutdown(socket_.native_handle(), SHUT_WR);
}

void Stream::finish_reading() {
    if (is_open()) ::shutdown(socket_.native_handle(), SHUT_RD);
}

void Stream::part(Done done) {
    finish_writing();
    const auto discard = [this] {
        std::array<std::uint8_t, Tls::record_bytes> ignored;  // NOLINT(cppcoreguidelines-pro-type-member-init)
        const Attempt attempt = after_call(
            ::recv(socket_.native_handle(), ignored.data(), ignored.size(), MSG_DONTWAIT), Outcome::needs_input);
        return attempt.bytes > 0 ? Attempt{Outcome::needs_input} : attempt;
    };
    persist(discard, [this, done = std::move(done)](ErrorCode error, std::size_t) mutable {
        close();
        done(error, 0);
    });
}

void Stream::close() {
    ErrorCode ignored;
    ignored = socket_.close(ignored);
}

}  // namespace diorama::sockets
