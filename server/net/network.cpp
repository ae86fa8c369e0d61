#include "server/net/network.hpp"

#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <atomic>
#include <boost/asio/post.hpp>
#include <deque>
#include <unordered_set>

#include "client/sockets/descriptors.hpp"
#include "server/net/admissions.hpp"
#include "server/net/listen.hpp"
#include "server/net/loop.hpp"
#include "server/net/opening.hpp"

namespace diorama::server {
namespace {

/// Past the limit, this many connections at a time are told why. The rest are just closed.
constexpr std::size_t refusals_max = 64;
constexpr std::chrono::milliseconds accept_retry_time{50};

struct Worker {
    /// Only the loop's thread touches them.
    std::unordered_set<Connection*> connections;
    Loop loop;
};

struct Listener {
    Acceptor acceptor;
    bool is_tcp = false;
    bool failing = false;
    asio::steady_timer retry{acceptor.get_executor()};
};

class AsioNetwork final : public Network {
public:
    explicit AsioNetwork(NetworkContext context)
        : context_{std::move(context)}, workers_(std::max<std::size_t>(context_.options.threads, 1)) {}
    AsioNetwork(const AsioNetwork&) = delete;
    AsioNetwork& operator=(const AsioNetwork&) = delete;

    // NOLINTNEXTLINE(bugprone-exception-escape): threads that cannot be told to stop cannot be left running either
    ~AsioNetwork() override {
        // Accepting ends first, so that no worker is handed a connection after it has been told to stop.
        asio::post(accepting_.io(), [this] { stop_listening(); });
        accepting_.join();
        for (auto& worker : workers_) {
            asio::post(worker.loop.io(), [&worker] { std::ranges::for_each(worker.connections, &Connection::stop); });
        }
        for (auto& worker : workers_) worker.loop.join();
    }

    Status listen() {
        DIORAMA_LET(tcp, listen_on_tcp(accepting_.io(), context_.options.listen));
        port_ = tcp.port;
        url_ = fmt::format("{}://{}:{}", context_.certificate ? "https" : "http", tcp.host, tcp.port);
        listeners_.push_back({std::move(tcp.acceptor), true});
        if (const auto& path = context_.options.unix_socket; !path.empty()) {
            DIORAMA_LET(acceptor, listen_on_unix_socket(accepting_.io(), path));
            listeners_.push_back({std::move(acceptor), false});
        }
        for (auto& listener : listeners_) asio::post(accepting_.io(), [this, &listener] { accept(listener); });
        if (context_.certificate) asio::post(accepting_.io(), [this] { watch_certificate(); });
        return {};
    }

    [[nodiscard]] std::uint16_t port() const override { return port_; }
    [[nodiscard]] std::string url() const override { return url_; }

    Status reload_certificate() override {
        if (!context_.certificate) return invalid("the server was started without a certificate");
        return context_.certificate->reload();
    }

private:
    void watch_certificate() {
        if (!listeners_.front().acceptor.is_open()) return;
        certificate_check_.expires_after(context_.options.certificate_check_interval);
        certificate_check_.async_wait([this](const ErrorCode& /*cancelled*/) {
            watch_certificate();
            context_.certificate->reload_if_changed();
        });
    }

    void stop_listening() {
        certificate_check_.cancel();
        for (auto& listener : listeners_) {
            if (!listener.is_tcp) ::unlink(context_.options.unix_socket.c_str());
            listener.acceptor.close();
            listener.retry.cancel();
        }
    }

    void accept(Listener& listener) {
        if (!listener.acceptor.is_open()) return;
        auto& worker = workers_[accepted_++ % workers_.size()];
        const asio::any_io_executor executor = worker.loop.io().get_executor();
        listener.acceptor.async_accept(executor, [this, &listener, &worker](const ErrorCode& error, Socket socket) {
            if (error) return accept_later(listener, error);
            listener.failing = false;
            accept(listener);
            sockets::keep_from_children(socket.native_handle());
            if (listener.is_tcp) send_without_delay(socket);
            hand_over(std::move(socket), worker);
        });
    }

    /// With no descriptor to spare the peer stays queued, and an immediate retry would spin.
    void accept_later(Listener& listener, const ErrorCode& error) {
        if (!listener.acceptor.is_open()) return;
        if (!std::exchange(listener.failing, true)) spdlog::warn("cannot accept connections: {}", error.message());
        listener.retry.expires_after(accept_retry_time);
        listener.retry.async_wait([this, &listener](const ErrorCode& /*cancelled*/) { accept(listener); });
    }

    static void send_without_delay(Socket& socket) {
        const int on = 1;
        ::setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }

    void hand_over(Socket socket, Worker& worker) {
        ErrorCode gone;
        const auto peer = peer_at(socket.remote_endpoint(gone));
        if (gone) return;
        const auto& is_member = context_.service.is_member;
        const Status admitted = admissions_.enter(peer, is_member && is_member(peer.address));
        if (!admitted && refused_ >= refusals_max) return;
        if (!admitted) ++refused_;
        context_.metrics.connections.add(1);
        asio::post(worker.loop.io(), [this, &worker, peer, admitted, socket = std::move(socket)]() mutable {
            const auto connection = std::make_shared<Connection>(std::move(socket), peer, context_);
            worker.connections.insert(connection.get());
            connection->spawn(serve_connection(*connection, admitted),
                              [this, &worker, served = !!admitted, ended = connection.get()] {
                                  worker.connections.erase(ended);
                                  served ? admissions_.leave(ended->peer()) : void(--refused_);
                                  context_.metrics.connections.add(-1);
                              });
        });
    }

    NetworkContext context_;
    std::uint16_t port_ = 0;
    std::string url_;
    Admissions admissions_{context_.options};
    std::atomic<std::size_t> refused_ = 0;
    std::deque<Worker> workers_;

    Loop accepting_;
    std::deque<Listener> listeners_;
    std::size_t accepted_ = 0;
    asio::steady_timer certificate_check_{accepting_.io()};
};

Status check_limits(const NetworkOptions& options) {
    if (!(options.per_client.messages_per_s >= 1)) return invalid("the message rate must be at least 1 a second");
    if (options.per_client.bytes_per_s < limits::kibibyte)
        return invalid("the byte rate must be at least 1 KiB a second");
    if (options.per_client.handshake_time.count() <= 0) return invalid("the time for a handshake must be above 0");
    if (options.per_client.connections == 0) return invalid("an address must be allowed at least one connection");
    if (options.per_client.message_bytes == 0 || options.per_client.message_bytes > limits::message_bytes) {
        return invalid(fmt::format("the largest message must be from 1 to {} bytes", limits::message_bytes));
    }
    return {};
}

/// Null if the options ask for no TLS.
Result<std::shared_ptr<Certificate>> load_certificate(const NetworkOptions& options) {
    if (!options.tls.cert_file.empty() || !options.tls.key_file.empty()) {
        return Certificate::load(options.tls.cert_file, options.tls.key_file);
    }
    if (options.tls.plain_text == PlainText::nowhere)
        return invalid("--plain-text nowhere needs --tls-cert and --tls-key");
    return std::shared_ptr<Certificate>{};
}

}  // namespace

Result<std::unique_ptr<Network>> Network::start(NetworkOptions options, Service service, Metrics& metrics) {
    DIORAMA_TRY(check_limits(options));
    DIORAMA_LET(access, AccessPolicy::create(options.allowed_hosts, options.allowed_origins));
    DIORAMA_LET(on_loopback, is_loopback_address(options.listen));
    if (!on_loopback && !options.beyond_loopback) {
        return make_error(Errc::forbidden, "cannot listen on {}: an address beyond loopback needs tokens",
                          quote(options.listen));
    }
    if (!on_loopback) access.allow_this_machine();
    DIORAMA_LET(certificate, load_certificate(options));
    if (certificate) {
        access.allow_names(std::bind_front(&Certificate::covers, certificate));
    } else if (!on_loopback) {
        spdlog::warn("there is no TLS, so tokens and scenes cross the network in plain text; see --tls-cert");
    }
    auto network = std::make_unique<AsioNetwork>(
        NetworkContext{std::move(options), std::move(access), std::move(service), metrics, std::move(certificate)});
    DIORAMA_TRY(network->listen());
    return std::unique_ptr<Network>{std::move(network)};
}

void raise_descriptor_limit() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    if (::setrlimit(RLIMIT_NOFILE, &limit) != 0) spdlog::warn("cannot raise the limit on open files");
}

}  // namespace diorama::server
