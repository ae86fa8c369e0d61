// The one stream type of both ends: TCP or a Unix socket, with or without TLS. Each further type would compile all of
// Beast again.
#pragma once

#include <absl/functional/any_invocable.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/role.hpp>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "client/sockets/tls.hpp"

namespace diorama::sockets {

using Socket = boost::asio::generic::stream_protocol::socket;
using ErrorCode = boost::system::error_code;
using Buffers = std::vector<boost::asio::const_buffer>;

/// One thread uses it, and it must outlive its operations. A handler runs on that thread, never inside the call.
class Stream {
public:
    using Signature = void(ErrorCode, std::size_t bytes);
    using Done = absl::AnyInvocable<Signature>;

    explicit Stream(Socket socket);

    Socket& socket() { return socket_; }
    [[nodiscard]] bool is_open() const { return socket_.is_open(); }
    /// `listener` is told each time that the socket takes some bytes.
    void on_sent(std::function<void(std::size_t bytes)> listener) { on_sent_ = std::move(listener); }

    /// Shakes hands. All that follows is encrypted.
    void encrypt(std::unique_ptr<Tls> tls, Done done);
    /// An error of this stream, for people.
    [[nodiscard]] std::string explain(const ErrorCode& error) const;

    void read_some(boost::asio::mutable_buffer room, Done done);
    /// Writes all of the buffers. A write that starts meanwhile waits its turn, so the two never mix.
    void write(Buffers buffers, Done done);
    /// Writes, and removes from `buffers`, what the socket takes at once. Pass any rest straight to write().
    void try_write(Buffers& buffers);

    /// The peer reads the end of the stream, and can still answer.
    void finish_writing();
    /// Reads see the end of the stream. Writing goes on.
    void finish_reading();
    /// Finishes writing, discards input until the peer has finished too, and closes.
    void part(Done done);
    void close();

    // As Asio and Beast spell them.

    using executor_type = Socket::executor_type;  // NOLINT(readability-identifier-naming)
    executor_type get_executor() { return socket_.get_executor(); }

    template <class Sequence, class Token>
    auto async_read_some(const Sequence& rooms, Token&& token) {
        boost::asio::mutable_buffer room;
        const auto end = boost::asio::buffer_sequence_end(rooms);
        for (auto at = boost::asio::buffer_sequence_begin(rooms); at != end && room.size() == 0; ++at) room = *at;
        const auto start = [this, room](auto done) { read_some(room, std::move(done)); };
        return boost::asio::async_initiate<Token, Signature>(start, token);
    }

    template <class Sequence, class Token>
    auto async_write_some(const Sequence& parts, Token&& token) {
        Buffers buffers;
        const auto end = boost::asio::buffer_sequence_end(parts);
        for (auto at = boost::asio::buffer_sequence_begin(parts); at != end; ++at) buffers.emplace_back(*at);
        const auto start = [this](auto done, Buffers all) { write(std::move(all), std::move(done)); };
        return boost::asio::async_initiate<Token, Signature>(start, token, std::move(buffers));
    }

private:
    using Try = absl::AnyInvocable<Attempt()>;

    /// Tries again each time that the socket is ready for what the last try needed.
    void persist(Try attempt, Done done);
    Attempt read_records(boost::asio::mutable_buffer room);
    Attempt write_while_possible(Buffers& buffers);
    Attempt write_plain(std::span<const boost::asio::const_buffer> buffers);
    Attempt write_record(std::span<const boost::asio::const_buffer> buffers);

    Socket socket_;
    std::unique_ptr<Tls> tls_;
    std::function<void(std::size_t)> on_sent_;
    bool writing_ = false;
    /// Never expires. It is cancelled when a write ends.
    boost::asio::steady_timer turn_;
};

// Beast finds these two by name, to end a WebSocket.

template <class Handler>
void async_teardown(boost::beast::role_type /*role*/, Stream& stream, Handler&& handler) {
    stream.part([done = std::forward<Handler>(handler)](ErrorCode error, std::size_t) mutable { done(error); });
}

inline void beast_close_socket(Stream& stream) { stream.close(); }

}  // namespace diorama::sockets
