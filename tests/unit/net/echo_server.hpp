// The real network layer, in front of a service that a test can watch and steer.
#pragma once

#include <catch2/catch.hpp>
#include <mutex>

#include "server/net/network.hpp"
#include "tests/support/frame_socket.hpp"
#include "tests/support/temp_dir.hpp"

namespace diorama::testing {

/// A frame that the port recognises, with `text` for a body.
inline std::string frame_of(const std::string& text) { return size_prefixed("....DIOR" + text); }

inline protocol::Frame shared_frame(std::string bytes) {
    const auto owner = std::make_shared<const std::string>(std::move(bytes));
    return {owner, {reinterpret_cast<const std::uint8_t*>(owner->data()), owner->size()}};
}

/// Each frame comes back, and a fault comes back as a frame of its text. A request is answered with its own parts.
class EchoServer {
public:
    static constexpr std::size_t frame_bytes_max = 8 * limits::mebibyte;

    explicit EchoServer(server::NetworkOptions options = quiet()) {
        if (options.unix_socket.empty()) options.unix_socket = folder_.file("socket");
        address.unix_socket = options.unix_socket;
        const auto connect = [this](auto link, const auto& peer) {
            remember(peer_, peer);
            return std::make_unique<Echo>(*this, std::move(link));
        };
        const auto handle = [this](const auto& request, const auto& reply) { answer(request, reply); };
        const auto screen = [](const server::HttpRequest& head) {
            return head.target == "/screened" ? std::optional{server::HttpResponse{.status = 401}} : std::nullopt;
        };
        network_ = server::Network::start(options, {connect, handle, screen}, metrics).value();
        address.port = network_->port();
    }

    /// No heartbeat comes between a test's frames, and no grace passes on a slow machine.
    static server::NetworkOptions quiet() {
        return {.threads = 2, .heartbeat_interval = std::chrono::hours{1}, .close_grace = patience};
    }

    void stop() { network_.reset(); }

    /// That of the latest connection.
    std::shared_ptr<server::Link> link() {
        const std::scoped_lock lock{mutex_};
        return link_;
    }

    server::Peer peer() {
        const std::scoped_lock lock{mutex_};
        return peer_;
    }

    /// That of the latest request.
    std::function<void()> hang_up() {
        const std::scoped_lock lock{mutex_};
        return hang_up_;
    }

    void release_tickets() {
        const std::scoped_lock lock{mutex_};
        tickets_.clear();
    }

    /// The reply to a request for /later, once one has come.
    server::HttpReply take_reply() {
        server::HttpReply reply;
        REQUIRE(wait_until([&] {
            const std::scoped_lock lock{mutex_};
            reply = std::exchange(reply_, nullptr);
            return reply != nullptr;
        }));
        return reply;
    }

    server::Metrics metrics;
    Address address;
    std::atomic<bool> holds_tickets = false;
    std::atomic<int> frames = 0;
    std::atomic<int> faults = 0;
    std::atomic<int> handlers = 0;

private:
    class Echo final : public server::FrameHandler {
    public:
        Echo(EchoServer& server, std::shared_ptr<server::Link> link) : server_{server}, link_{std::move(link)} {
            const std::scoped_lock lock{server_.mutex_};
            server_.link_ = link_;
            ++server_.handlers;
        }
        Echo(const Echo&) = delete;
        Echo& operator=(const Echo&) = delete;
        ~Echo() override { --server_.handlers; }

        [[nodiscard]] std::size_t frame_bytes_max() const override { return EchoServer::frame_bytes_max; }

        void on_frame(std::span<const std::uint8_t> frame, server::InputTicket ticket) override {
            std::string bytes{frame.begin(), frame.end()};
            if (bytes == frame_of("throw")) throw std::runtime_error{"the test asked for it"};
            const std::scoped_lock lock{server_.mutex_};
            if (server_.holds_tickets) server_.tickets_.push_back(std::move(ticket));
            link_->send({shared_frame(std::move(bytes))});
            ++server_.frames;
        }

        void on_fault(const Error& error) override {
            link_->send({shared_frame(frame_of(error.to_string()))});
            link_->close();
            ++server_.faults;
        }

    private:
        EchoServer& server_;
        std::shared_ptr<server::Link> link_;
    };

    template <class Value>
    void remember(Value& place, const Value& value) {
        const std::scoped_lock lock{mutex_};
        place = value;
    }

    void answer(const server::HttpRequest& request, const server::HttpReply& reply) {
        remember(hang_up_, request.hang_up);
        if (request.target == "/token") return reply({.body = request.peer.token});
        if (request.target == "/throw") throw std::runtime_error{"the test asked for it"};
        if (request.target != "/later") return reply({.body = request.method + request.target + request.body});
        const std::scoped_lock lock{mutex_};
        reply_ = reply;
    }

    TempDir folder_;
    std::mutex mutex_;
    std::shared_ptr<server::Link> link_;
    std::vector<server::InputTicket> tickets_;
    server::HttpReply reply_;
    server::Peer peer_;
    std::function<void()> hang_up_;
    std::unique_ptr<server::Network> network_;
};

}  // namespace diorama::testing
