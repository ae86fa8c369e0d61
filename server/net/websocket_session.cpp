// Frames as WebSocket messages. This file is slow to compile, so it holds nothing else.
#include <array>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <boost/endian/conversion.hpp>
#include <limits>

#include "server/net/frame_session.hpp"
#include "server/net/http_session.hpp"

namespace diorama::server {
namespace {

namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;

constexpr std::size_t pings_over_rate_max = 100;

Status check_whole(Framing::Bytes message, std::size_t bytes_max) {
    if (message.size() >= size_prefix_bytes) {
        DIORAMA_LET(size, claimed_size(message, bytes_max));
        if (size == message.size()) return {};
    }
    return make_error(Errc::malformed, "a message of {} bytes is not one frame with its size prefix", message.size());
}

using MessageHeader = std::array<std::uint8_t, 10>;

/// That of an unmasked binary message, or of a fragment of one: RFC 6455, section 5.2.
asio::const_buffer write_header(MessageHeader& header, const Piece& piece) {
    constexpr std::uint8_t final_bit = 0x80;
    constexpr std::uint8_t binary = 0x02;
    constexpr std::uint8_t size_in_16_bits = 126;
    constexpr std::uint8_t size_in_64_bits = 127;
    const std::size_t message_bytes = piece.bytes.size();
    header[0] = static_cast<std::uint8_t>((piece.starts_frame ? binary : 0U) | (piece.ends_frame ? final_bit : 0U));
    if (message_bytes < size_in_16_bits) {
        header[1] = static_cast<std::uint8_t>(message_bytes);
        return asio::buffer(header, 2);
    }
    if (message_bytes <= std::numeric_limits<std::uint16_t>::max()) {
        header[1] = size_in_16_bits;
        boost::endian::store_big_u16(&header[2], static_cast<std::uint16_t>(message_bytes));
        return asio::buffer(header, 4);
    }
    header[1] = size_in_64_bits;
    boost::endian::store_big_u64(&header[2], message_bytes);
    return asio::buffer(header);
}

class WebSocketFraming final : public Framing {
public:
    explicit WebSocketFraming(Connection& connection) : connection_{connection}, socket_{connection.stream()} {
        // Beast would close at its own limit before the peer could be told why.
        socket_.read_message_max(0);
        socket_.control_callback([this](auto /*kind*/, auto payload) { count_control_frame(payload.size()); });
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

    /// Beast would make a system call for each message. It still writes the control frames, and the stream keeps those
    /// from falling inside a message.
    void wrap(std::span<const protocol::Frame> frames, Buffers& buffers) override {
        if (!socket_.is_open()) return;
        headers_.resize(frames.size());
        for (std::size_t at = 0; at < frames.size(); ++at) add({frames[at].bytes()}, headers_[at], buffers);
    }

    void wrap(const Piece& piece, Buffers& buffers) override {
        headers_.resize(1);
        if (socket_.is_open()) add(piece, headers_.front(), buffers);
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
    /// Beast answers pings without ending a read, so a peer that floods them cannot be made to wait.
    void count_control_frame(std::size_t bytes) {
        connection_.count_message(bytes);
        pings_over_rate_ = connection_.resting() ? pings_over_rate_ + 1 : 0;
        if (pings_over_rate_ > pings_over_rate_max) connection_.abort();
    }

    static void add(const Piece& piece, MessageHeader& header, Buffers& buffers) {
        buffers.push_back(write_header(header, piece));
        buffers.emplace_back(piece.bytes.data(), piece.bytes.size());
    }

    Status check_part(std::size_t bytes_max) {
        if (socket_.got_text()) return Error{Errc::malformed, "a frame must be a binary message, and this is text"};
        const auto part = connection_.input().bytes();
        if (part.size() >= size_prefix_bytes) DIORAMA_TRY(claimed_size(part, bytes_max));
        return check_limit(part.size(), bytes_max, "bytes in a frame");
    }

    Connection& connection_;
    websocket::stream<Stream&, false> socket_;
    std::vector<MessageHeader> headers_;
    std::size_t pings_over_rate_ = 0;
};

}  // namespace

Task<> serve_websocket(Connection& connection, const HttpHeaders& headers) {
    WebSocketFraming framing{connection};
    connection.set_alarm(now() + connection.options().per_client.handshake_time, [&connection] { connection.abort(); });
    const bool accepted = co_await framing.accept(headers);
    if (accepted) co_await serve_frames(connection, framing);
}

}  // namespace diorama::server
