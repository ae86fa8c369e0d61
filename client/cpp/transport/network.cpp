#include "client/cpp/transport/network.hpp"

#include <atomic>
#include <boost/asio/connect.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <diorama/limits.hpp>

#include "client/cpp/transport/channel.hpp"
#include "client/cpp/transport/rotation.hpp"
#include "client/cpp/transport/trust.hpp"
#include "client/sockets/descriptors.hpp"

namespace diorama::client {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

Channel::Channel(asio::io_context& io, Address address)
    : address_{std::move(address)}, resolver_{io}, stream_{Socket{io}}, received_(256 * limits::kibibyte) {}

Error Channel::cannot_connect(std::string_view cause) const {
    return make_error(Errc::unavailable, "cannot connect to {}: {}", address_.to_string(), cause);
}

void Channel::open(Opened done) {
    if (address_.kind == Address::Kind::unix_socket) {
        connect({asio::local::stream_protocol::endpoint{address_.host}}, std::move(done));
        return;
    }
    auto resolved = [self = shared_from_this(), done = std::move(done)](error_code error,
                                                                        const tcp::resolver::results_type& results) {
        if (self->closed_) error = asio::error::operation_aborted;
        if (error) return done(self->cannot_connect(error.message()));
        std::vector<Socket::endpoint_type> endpoints;
        for (const auto& result : results) endpoints.emplace_back(result.endpoint());
        self->connect(endpoints, done);
    };
    resolver_.async_resolve(address_.host, std::to_string(address_.port), tcp::resolver::numeric_service,
                            std::move(resolved));
}

void Channel::connect(const std::vector<Socket::endpoint_type>& endpoints, Opened done) {
    auto connected = [self = shared_from_this(), done = std::move(done)](error_code error,
                                                                         const Socket::endpoint_type&) {
        if (!error) sockets::keep_from_children(self->stream_.socket().native_handle());
        if (!error && self->address_.kind != Address::Kind::unix_socket) {
            error = self->stream_.socket().set_option(tcp::no_delay{true}, error);
        }
        if (!error && self->address_.encrypted) return self->encrypt(done);
        done(error ? self->cannot_connect(error.message()) : Status{});
    };
    asio::async_connect(stream_.socket(), endpoints, std::move(connected));
}

void Channel::encrypt(Opened done) {
    const auto trust = load_trust(address_.ca_file);
    if (!trust) return done(trust.error());
    auto tls = sockets::Tls::client(*trust, stream_.socket().native_handle(), address_.host);
    if (!tls) return done(tls.error());
    stream_.encrypt(std::move(*tls),
                    [self = shared_from_this(), done = std::move(done)](error_code error, std::size_t) {
                        done(error ? self->cannot_connect(self->stream_.explain(error)) : Status{});
                    });
}

void Channel::read(Transferred done) {
    stream_.read_some(asio::buffer(received_), [self = shared_from_this(), done = std::move(done)](
                                                   error_code error, std::size_t bytes) { done(error, bytes); });
}

void Channel::write(std::vector<protocol::Frame> frames, Transferred done) {
    sockets::Buffers buffers;
    buffers.reserve(frames.size());
    for (const auto& frame : frames) buffers.emplace_back(frame.bytes().data(), frame.size());
    stream_.write(std::move(buffers), [self = shared_from_this(), frames = std::move(frames), done = std::move(done)](
                                          error_code error, std::size_t bytes) { done(error, bytes); });
}

void Channel::close() {
    closed_ = true;
    resolver_.cancel();
    stream_.close();
}

class Network::Loop {
public:
    Loop(std::vector<Address> addresses, Events& events) : addresses_{std::move(addresses)}, events_{events} {}

    void run() {
        const auto until_stopped = asio::make_work_guard(io_);
        io_.run();
    }

    void stop() { io_.stop(); }

    void wake() {
        if (wake_posted_.exchange(true)) return;
        asio::post(io_, [this] {
            wake_posted_ = false;
            events_.on_wake();
        });
    }

    void wake_by(Instant time) {
        // Deadlines mostly recede, and waking early is cheaper than setting the timer for each frame.
        if (timer_set_ && timer_.expiry() <= time) return;
        timer_set_ = true;
        timer_.expires_at(time);
        timer_.async_wait([this](error_code cancelled) {
            if (cancelled) return;
            timer_set_ = false;
            events_.on_wake();
        });
    }

    void open() {
        close();
        addresses_.advance(std::chrono::steady_clock::now());
        const Address& address = addresses_.current();
        channel_ = address.kind == Address::Kind::websocket ? make_websocket_channel(io_, address)
                                                            : std::make_shared<Channel>(io_, address);
        silence_ = {};
        if (const auto patience = addresses_.patience()) watch_for_silence(*patience);
        channel_->open([this, channel = channel_](const Status& opened) {
            if (channel != channel_) return;
            if (!opened) return lose(opened.error());
            read();
            events_.on_open();
        });
    }

    void stay() { addresses_.stay(); }

    void send(std::vector<protocol::Frame> frames) {
        std::ranges::move(frames, std::back_inserter(unwritten_));
        write();
    }

    void close() {
        if (channel_) std::exchange(channel_, nullptr)->close();
        watchdog_.cancel();
        unwritten_.clear();
        writing_ = false;
    }

private:
    /// It counts beats and not the clock, so that a listener that holds up this thread is not blamed on the server.
    void watch_for_silence(std::chrono::seconds patience) {
        static constexpr std::chrono::milliseconds beat{250};
        watchdog_.expires_after(beat);
        watchdog_.async_wait([this, patience, channel = channel_](error_code) {
            if (channel != channel_) return;
            silence_ += beat;
            if (silence_ <= patience) return watch_for_silence(patience);
            addresses_.note_silence(std::chrono::steady_clock::now());
            lose(make_error(Errc::unavailable, "{} was silent for {} s", addresses_.current().to_string(),
                            patience.count()));
        });
    }

    void read() {
        channel_->read([this, channel = channel_](error_code error, std::size_t bytes) {
            if (channel != channel_) return;
            if (error) return lose(lost(error));
            silence_ = {};
            events_.on_bytes(std::span{channel->received()}.first(bytes));
            if (channel == channel_) read();
        });
    }

    void write() {
        if (!channel_ || writing_ || unwritten_.empty()) return;
        writing_ = true;
        channel_->write(std::exchange(unwritten_, {}), [this, channel = channel_](error_code error, std::size_t) {
            // A failed write is left for the reader to report, after the server's last words, which give the reason.
            if (channel != channel_ || error) return;
            writing_ = false;
            write();
        });
    }

    [[nodiscard]] Error lost(error_code error) const {
        return make_error(Errc::unavailable, "lost the connection to {}: {}", addresses_.current().to_string(),
                          error == asio::error::eof ? "the server closed it" : channel_->stream().explain(error));
    }

    void lose(const Error& cause) {
        close();
        events_.on_lost(cause);
    }

    AddressRotation addresses_;
    Events& events_;
    asio::io_context io_{1};
    asio::steady_timer timer_{io_};
    bool timer_set_ = false;
    std::atomic<bool> wake_posted_ = false;

    std::shared_ptr<Channel> channel_;
    asio::steady_timer watchdog_{io_};
    std::chrono::milliseconds silence_{};
    std::vector<protocol::Frame> unwritten_;
    bool writing_ = false;
};

Network::Network(std::vector<Address> addresses, Events& events)
    : loop_{std::make_unique<Loop>(std::move(addresses), events)} {}
Network::~Network() = default;

void Network::run() { loop_->run(); }
void Network::wake() { loop_->wake(); }
void Network::wake_by(Instant time) { loop_->wake_by(time); }
void Network::open() { loop_->open(); }
void Network::stay() { loop_->stay(); }
void Network::send(std::vector<protocol::Frame> frames) { loop_->send(std::move(frames)); }
void Network::close() { loop_->close(); }
void Network::stop() { loop_->stop(); }

}  // namespace diorama::client
