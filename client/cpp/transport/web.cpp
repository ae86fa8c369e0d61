// WebSocket and HTTP. They share this file because Beast is slow to compile.
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <limits>

#include "client/cpp/transport/channel.hpp"
#include "client/cpp/transport/http.hpp"
#include "protocol/support.hpp"

namespace diorama::client {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using boost::system::error_code;

/// Each message is one frame with its prefix, so the messages joined together are the same stream as TCP's.
class WebSocketChannel final : public Channel {
public:
    using Channel::Channel;

    void open(Opened done) override {
        Channel::open([this, done = std::move(done)](const Status& connected) {
            if (!connected) return done(connected);
            shake_hands(done);
        });
    }

    void read(Transferred done) override {
        messages_.async_read_some(asio::buffer(received()), [self = shared_from_this(), done = std::move(done)](
                                                                error_code error, std::size_t bytes) {
            done(error == websocket::error::closed ? asio::error::eof : error, bytes);
        });
    }

    void write(std::vector<protocol::Frame> frames, Transferred done) override {
        frames_ = std::move(frames);
        write_from(0, std::move(done));
    }

private:
    void shake_hands(Opened done) {
        messages_.binary(true);
        messages_.auto_fragment(false);
        messages_.read_message_max(0);  // Frames have their own limit.
        messages_.async_handshake(upgrade_, address().http_host(), "/v1/ws",
                                  [this, self = shared_from_this(), done = std::move(done)](error_code error) {
                                      done(error ? refusal(error) : Status{});
                                  });
    }

    [[nodiscard]] Error refusal(error_code error) const {
        if (error != websocket::error::upgrade_declined) return cannot_connect(error.message());
        auto refused = cannot_connect(fmt::format("HTTP {} {}", upgrade_.result_int(), quote(upgrade_.body())));
        if (upgrade_.result() == http::status::forbidden) refused.code = Errc::forbidden;
        return refused;
    }

    void write_from(std::size_t index, Transferred done) {
        const auto bytes = frames_[index].bytes();
        messages_.async_write(
            asio::const_buffer{bytes.data(), bytes.size()},
            [this, self = shared_from_this(), index, done = std::move(done)](error_code error, std::size_t) mutable {
                if (!error && index + 1 < frames_.size()) return write_from(index + 1, std::move(done));
                frames_.clear();
                done(error, 0);
            });
    }

    websocket::stream<sockets::Stream&, false> messages_{stream()};
    websocket::response_type upgrade_;
    std::vector<protocol::Frame> frames_;
};

http::request<http::string_body> to_message(const Address& address, const HttpRequest& request) {
    http::request<http::string_body> message;
    message.method_string(request.method);
    message.target(request.target);
    message.set(http::field::host, address.http_host());
    message.set(http::field::content_type, "application/json");
    if (!request.token.empty()) message.set(http::field::authorization, "Bearer " + request.token);
    message.keep_alive(false);
    message.body() = request.body;
    message.prepare_payload();
    return message;
}

}  // namespace

std::shared_ptr<Channel> make_websocket_channel(asio::io_context& io, Address address) {
    return std::make_shared<WebSocketChannel>(io, std::move(address));
}

Result<HttpReply> fetch(const Address& address, const HttpRequest& request, std::chrono::milliseconds timeout) {
    if (std::ranges::any_of(request.token, [](unsigned char letter) { return std::iscntrl(letter) != 0; })) {
        return invalid("the token has a line break or another control character in it");
    }
    const auto message = to_message(address, request);
    boost::beast::flat_buffer buffer;
    http::response_parser<http::string_body> parser;
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());  // A scene's nodes can run to gigabytes.
    Status outcome = make_error(Errc::timed_out, "{} did not answer in time", address.to_string());

    asio::io_context io{1};
    const auto channel = std::make_shared<Channel>(io, address);
    const auto finish = [&](error_code error, std::size_t) {
        outcome = error ? make_error(Errc::unavailable, "no answer from {}: {}", address.to_string(), error.message())
                        : Status{};
    };
    channel->open([&](const Status& opened) {
        if (!opened) {
            outcome = opened;
            return;
        }
        http::async_write(channel->stream(), message, [&](error_code error, std::size_t) {
            if (error) return finish(error, 0);
            http::async_read(channel->stream(), buffer, parser, finish);
        });
    });
    io.run_for(timeout);

    DIORAMA_TRY(outcome);
    return HttpReply{parser.get().result_int(), std::move(parser.get().body())};
}

std::string url_encoded(std::string_view text) {
    std::string encoded;
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (std::isalnum(byte) != 0 || character == '-' || character == '_' || character == '.') {
            encoded += character;
        } else {
            encoded += fmt::format("%{:02X}", byte);
        }
    }
    return encoded;
}

}  // namespace diorama::client
