// Frames as WebSocket messages. This file is slow to compile, so it holds nothing else.
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "server/net/frame_session.hpp"
#include "server/net/http_session.hpp"

namespace diorama::server {
namespace {

namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;

Status check_whole(Framing::Bytes message, std::size_t bytes_max) {
    if (message.size() >= size_prefix_bytes) {
        DIORAMA_LET(size, claimed_size(message, bytes_max));
        if (size == message.size()) return {};
    }
    return make_error(Errc::malformed, "a message of {} bytes is not one frame with its size prefix", message.size());
}

class WebSocketFraming final : public Framing {
public:
    explicit WebSocketFraming(Connection& connection) : connection_{connection}, socket_{connection.stream()} {
        socket_.binary(true);
        socket_.auto_fragment(false);
        // Beast would close at its own limit before the peer could be told why.
        socket_.read_message_max(0);
    }

    Task<bool> accept(const HttpHeaders& headers) {
        http::request<http::empty_body> request{http::verb::get, "/", 11};
        for (const auto* name : {"host", "connection", "upgrade", "sec-websocket-key", "sec-websocket-version"}) {
            if (const auto found = headers.find(name); found != headers.end()) request.set(name, found->second);
        }
        ErrorCode error;
        co_await socket_.async_accept(request, asio::redirect_error(asio::use_awaitable, error));
        co_return !error;
    }

    Task<Result<Bytes>> read(std::size_t bytes_max) override {
        auto& input = connection_.input();
        input.consume(input.size());
        do {
            ErrorCode error;
            const auto room = input.room();
            const auto count = co_await socket_.async_read_some(asio::buffer(room.data(), room.size()),
                                                                asio::redirect_error(asio::use_awaitable, error));
            if (error) co_return Bytes{};
            input.received(count);
            connection_.count_received(count);
            if (const auto checked = check_part(bytes_max); !checked) co_return checked.error();
        } while (!socket_.is_message_done());
        if (const auto checked = check_whole(input.bytes(), bytes_max); !checked) co_return checked.error();
        co_return input.bytes();
    }

    Task<bool> write(std::span<const protocol::Frame> frames) override {
        ErrorCode error;
        for (const auto& frame : frames) {
            co_await socket_.async_write(asio::buffer(frame.bytes().data(), frame.size()),
                                         asio::redirect_error(asio::use_awaitable, error));
            if (error) co_return false;
            connection_.count_sent(frame.size());
        }
        co_return true;
    }

    /// The closing handshake discards whatever input is left.
    Task<> finish_reading() override { co_return; }

    Task<> finish_writing() override {
        if (!connection_.open() || !socket_.is_open()) co_return;
        connection_.begin_closing();
        const websocket::close_reason reason{websocket::close_code::normal};
        ErrorCode ignored;
        co_await socket_.async_close(reason, asio::redirect_error(asio::use_awaitable, ignored));
    }

private:
    Status check_part(std::size_t bytes_max) {
        if (socket_.got_text()) return Error{Errc::malformed, "a frame must be a binary message, and this is text"};
        const auto part = connection_.input().bytes();
        if (part.size() >= size_prefix_bytes) DIORAMA_TRY(claimed_size(part, bytes_max));
        return check_limit(part.size(), bytes_max, "bytes in a frame");
    }

    Connection& connection_;
    websocket::stream<Stream&, false> socket_;
};

}  // namespace

Task<> serve_websocket(Connection& connection, const HttpHeaders& headers) {
    WebSocketFraming framing{connection};
    connection.set_alarm(now() + connection.options().handshake_time, [&connection] { connection.abort(); });
    const bool accepted = co_await framing.accept(headers);
    if (accepted) co_await serve_frames(connection, framing);
}

}  // namespace diorama::server
