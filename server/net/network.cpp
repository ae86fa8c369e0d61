#include "server/net/network.hpp"

#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <deque>
#include <thread>
#include <unordered_set>

#include "server/net/frame_session.hpp"
#include "server/net/http_session.hpp"
#include "server/net/listen.hpp"

namespace diorama::server {
namespace {

/// Past the limit, this many connections at a time are told why. The rest are just closed.
constexpr std::size_t refusals_max = 64;
constexpr std::chrono::milliseconds accept_retry_time{50};

constexpr std::string_view frame_identifier = "DIOR";
constexpr std::size_t sniffed_bytes = 12;

bool starts_a_frame(std::span<const std::uint8_t> start) {
    return start.size() >= sniffed_bytes &&
           std::ranges::equal(start.first(sniffed_bytes).last(frame_identifier.size()), frame_identifier);
}

Task<> serve(Connection& connection, bool admitted) {
    const auto& options = connection.options();
    const bool spoke = co_await connection.await_input(sniffed_bytes, options.handshake_time);
    if (!spoke) co_return;
    const bool raw = starts_a_frame(connection.input().bytes());
    if (admitted) co_return co_await (raw ? serve_raw_frames : serve_http)(connection);
    auto reason =
        make_error(Errc::unavailable, "the server is at its limit of {} connections", options.connections_max);
    co_await (raw ? refuse_raw_frames : refuse_http)(connection, std::move(reason));
}

/// A thread that runs an io_context of its own.
class Loop {
public:
    Loop() = default;
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() { join(); }

    asio::io_context& io() { return io_; }

    /// Returns once all of the loop's work has ended.
    void join() {
        work_.reset();
        if (thread_.joinable()) thread_.join();
    }

private:
    void run() {
        ::pthread_setname_np(::pthread_self(), "network");
        while (!io_.stopped()) {
            try {
                io_.run();
            } catch (const std::exception& error) {
                spdlog::error("a network task failed: {}", quote(error.what()));
            }
        }
    }

    asio::io_context io_{1};
    asio::executor_work_guard<asio::io_context::executor_type> work_{io_.get_executor()};
    std::thread thread_{[this] { run(); }};
};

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
        url_ = fmt::format("http://{}:{}", tcp.host, tcp.port);
        listeners_.push_back({std::move(tcp.acceptor), true});
        if (const auto& path = context_.options.unix_socket; !path.empty()) {
            DIORAMA_LET(acceptor, listen_on_unix_socket(accepting_.io(), path));
            listeners_.push_back({std::move(acceptor), false});
        }
        for (auto& listener : listeners_) asio::post(accepting_.io(), [this, &listener] { accept(listener); });
        return {};
    }

    [[nodiscard]] std::uint16_t port() const override { return port_; }
    [[nodiscard]] std::string url() const override { return url_; }

private:
    void stop_listening() {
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
        listener.acceptor.async_accept(executor, [this, &listener, &worker](const ErrorCode& error, Stream stream) {
            if (error) return accept_later(listener, error);
            listener.failing = false;
            accept(listener);
            if (listener.is_tcp) send_without_delay(stream);
            hand_over(std::move(stream), worker);
        });
    }

    /// With no descriptor to spare the peer stays queued, and an immediate retry would spin.
    void accept_later(Listener& listener, const ErrorCode& error) {
        if (!listener.acceptor.is_open()) return;
        if (!std::exchange(listener.failing, true)) spdlog::warn("cannot accept connections: {}", error.message());
        listener.retry.expires_after(accept_retry_time);
        listener.retry.async_wait([this, &listener](const ErrorCode& /*cancelled*/) { accept(listener); });
    }

    static void send_without_delay(Stream& stream) {
        const int on = 1;
        ::setsockopt(stream.native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }

    void hand_over(Stream stream, Worker& worker) {
        const bool admitted = admitted_ < context_.options.connections_max;
        if (!admitted && refused_ >= refusals_max) return;
        auto& count = admitted ? admitted_ : refused_;
        ++count;
        context_.metrics.connections.add(1);
        asio::post(worker.loop.io(), [this, &worker, &count, admitted, stream = std::move(stream)]() mutable {
            const auto connection = std::make_shared<Connection>(std::move(stream), context_);
            worker.connections.insert(connection.get());
            connection->spawn(serve(*connection, admitted), [this, &worker, &count, ended = connection.get()] {
                worker.connections.erase(ended);
                --count;
                context_.metrics.connections.add(-1);
            });
        });
    }

    NetworkContext context_;
    std::uint16_t port_ = 0;
    std::string url_;
    std::atomic<std::size_t> admitted_ = 0;
    std::atomic<std::size_t> refused_ = 0;
    std::deque<Worker> workers_;

    Loop accepting_;
    std::deque<Listener> listeners_;
    std::size_t accepted_ = 0;
};

}  // namespace

Result<std::unique_ptr<Network>> Network::start(NetworkOptions options, Service service, Metrics& metrics) {
    DIORAMA_LET(access, AccessPolicy::create(options.allowed_hosts, options.allowed_origins));
    DIORAMA_LET(on_loopback, is_loopback_address(options.listen));
    if (!on_loopback && !options.beyond_loopback) {
        return make_error(Errc::forbidden, "cannot listen on {}: an address beyond loopback needs tokens",
                          quote(options.listen));
    }
    if (!on_loopback) access.allow_this_machine();
    auto network = std::make_unique<AsioNetwork>(
        NetworkContext{std::move(options), std::move(access), std::move(service), metrics});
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
