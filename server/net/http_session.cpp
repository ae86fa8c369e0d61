#include "server/net/http_session.hpp"

#include <atomic>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <diorama/json.hpp>
#include <mutex>

namespace diorama::server {
namespace {

namespace http = boost::beast::http;
using Text = boost::beast::string_view;

constexpr std::string_view websocket_path = "/v1/ws";

/// Beast's own parser reserves as much as Content-Length claims. This one's body grows as it arrives.
class RequestParser final : public http::basic_parser<true> {
public:
    [[nodiscard]] std::string_view header(std::string_view name) const {
        const auto found = headers.find(name);
        return found == headers.end() ? std::string_view{} : found->second;
    }

    HttpRequest request;
    HttpHeaders headers;
    bool is_http_1_0 = false;

private:
    void on_request_impl(http::verb /*verb*/, Text method, Text target, int version, ErrorCode& /*error*/) override {
        request.method = method;
        request.target = target;
        is_http_1_0 = version == 10;
    }

    void on_field_impl(http::field /*field*/, Text name, Text value, ErrorCode& /*error*/) override {
        if (is_header_done()) return;  // A trailer must not change what the headers were checked for.
        std::string lower{name};
        std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
        const auto [entry, is_new] = headers.try_emplace(std::move(lower), value);
        if (!is_new) entry->second.append(entry->first == "cookie" ? "; " : ", ").append(value);
    }

    std::size_t on_body_impl(Text body, ErrorCode& /*error*/) override {
        request.body.append(body);
        return body.size();
    }

    std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text body, ErrorCode& error) override {
        return on_body_impl(body, error);
    }

    void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/, ErrorCode& /*error*/) override {}
    void on_header_impl(ErrorCode& /*error*/) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, ErrorCode& /*error*/) override {}
    void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, ErrorCode& /*error*/) override {}
    void on_finish_impl(ErrorCode& /*error*/) override {}
};

HttpResponse refusal(http::status status, const Error& error) {
    return {.status = static_cast<unsigned>(status), .body = fmt::format("{{\"error\":{}}}\n", to_json(error))};
}

HttpResponse refusal_for(const Error& error) {
    if (error.code == Errc::forbidden) return refusal(http::status::forbidden, error);
    return refusal(error.code == Errc::unavailable ? http::status::service_unavailable : http::status::bad_request,
                   error);
}

/// Where the service leaves its response, from any thread.
class ResponseSlot {
public:
    void put(HttpResponse response) {
        const std::scoped_lock lock{mutex_};
        response_ = std::move(response);
    }

    std::optional<HttpResponse> take() {
        const std::scoped_lock lock{mutex_};
        return std::exchange(response_, std::nullopt);
    }

private:
    std::mutex mutex_;
    std::optional<HttpResponse> response_;
};

/// Shared by the copies of an HttpReply. If all are dropped uncalled, the peer is told so and does not wait for ever.
class Responder {
public:
    Responder(std::shared_ptr<ResponseSlot> slot, std::function<void()> wake)
        : slot_{std::move(slot)}, wake_{std::move(wake)} {}
    Responder(const Responder&) = delete;
    Responder& operator=(const Responder&) = delete;

    ~Responder() {
        if (!slot_) return;
        respond(refusal(http::status::service_unavailable, {Errc::unavailable, "the server gave up the request"}));
    }

    void respond(HttpResponse response) {
        if (const auto slot = std::exchange(slot_, nullptr)) slot->put(std::move(response));
        wake_();
    }

private:
    std::shared_ptr<ResponseSlot> slot_;
    std::function<void()> wake_;
};

/// One request and its response.
class Exchange {
public:
    explicit Exchange(Connection& connection) : connection_{connection}, options_{connection.options()} {
        parser_.header_limit(static_cast<std::uint32_t>(options_.header_bytes_max));
        parser_.body_limit(options_.per_client.message_bytes);
    }
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange() { connection_.on_wake({}); }

    /// Returns whether the connection can take another request.
    Task<bool> run() {
        auto refused = co_await read(&RequestParser::is_header_done, options_.per_client.handshake_time);
        connection_.context().metrics.http_requests.add();
        // Even a request that is too large is checked, so that an allowed page can read why it was refused.
        if (const auto access = check_access(); !access && !refused) {
            refused = refusal(http::status::forbidden, access.error());
        }
        if (!refused && asks_for_websocket()) {
            refused = check_upgrade();
            if (!refused) {
                connection_.peer() = peer();
                co_await serve_websocket(connection_, parser_.headers);
                co_return false;
            }
        }
        if (!refused) refused = screen();
        if (!refused) refused = co_await read_body();
        if (refused) co_return co_await respond(std::move(*refused), false);
        connection_.count_message(parser_.request.body.size());

        HttpResponse response;
        if (is_preflight()) {
            response = preflight();
        } else {
            response = co_await ask_service();
        }
        if (response.more && !head_only_) {
            co_await respond_endlessly(std::move(response));
            co_return false;
        }
        const bool keep_alive = parser_.keep_alive() && !connection_.stopping() && !response.more;
        co_return co_await respond(std::move(response), keep_alive);
    }

    Task<bool> respond(HttpResponse response, bool keep_alive) {
        const auto head = head_of(response, keep_alive);
        Buffers buffers(1, asio::buffer(head));
        if (!head_only_) buffers.emplace_back(asio::buffer(response.body));
        abort_when_stalled(connection_, now());
        const bool written = co_await connection_.write(std::move(buffers));
        if (written && !keep_alive) {
            connection_.stream().finish_writing();
            co_await connection_.drain();
        }
        co_return (written && keep_alive);
    }

private:
    using Refusal = std::optional<HttpResponse>;

    /// Feeds the parser until it `has` that much. A head has `time` in all, and a body may pause for that long.
    Task<Refusal> read(bool (RequestParser::*has)() const, std::chrono::milliseconds time) {
        auto& input = connection_.input();
        auto deadline = now() + time;
        while (!(parser_.*has)()) {
            ErrorCode error = http::error::need_more;
            if (!input.empty()) input.consume(parser_.put(asio::buffer(input.bytes().data(), input.size()), error));
            if (!error) continue;
            if (error != http::error::need_more) co_return unreadable(error);
            // A chunk's size line, or a trailer, is not covered by the parser's own limits.
            if (input.size() > options_.header_bytes_max) co_return unreadable(http::error::header_limit);

            if (parser_.is_header_done()) deadline = now() + time;
            connection_.set_alarm(deadline, [&connection = connection_] { connection.stream().finish_reading(); });
            const bool received = co_await connection_.receive();
            if (!received) co_return cut_short(now() >= deadline);
        }
        head_only_ = parser_.request.method == "HEAD";
        co_return std::nullopt;
    }

    Refusal screen() {
        auto& head = parser_.request;
        head.content_type = parser_.header("content-type");
        head.if_none_match = parser_.header("if-none-match");
        head.cluster_key = parser_.header(cluster_key_header);
        head.peer = peer();
        const auto& screen = connection_.context().service.screen;
        return screen && !parser_.is_done() ? screen(head) : std::nullopt;
    }

    [[nodiscard]] Peer peer() const {
        auto peer = connection_.peer();
        peer.token = token_in(parser_.headers);
        return peer;
    }

    Task<Refusal> read_body() {
        if (!parser_.is_done() && boost::beast::iequals(parser_.header("expect"), "100-continue")) {
            constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
            Buffers buffers(1, asio::buffer(go_on));
            abort_when_stalled(connection_, now());
            co_await connection_.write(std::move(buffers));
        }
        co_return co_await read(&RequestParser::is_done, options_.silence_time);
    }

    static HttpResponse cut_short(bool timed_out) {
        if (timed_out) return refusal(http::status::request_timeout, {Errc::timed_out, "the request came too slowly"});
        return refusal(http::status::bad_request, {Errc::malformed, "the stream ended inside a request"});
    }

    [[nodiscard]] HttpResponse unreadable(const ErrorCode& error) const {
        const auto too_large = [](std::string_view part, std::size_t limit) {
            return make_error(Errc::limit_exceeded, "the request's {} is over the limit of {} bytes", part, limit);
        };
        if (error == http::error::body_limit) {
            return refusal(http::status::payload_too_large, too_large("body", options_.per_client.message_bytes));
        }
        if (error == http::error::header_limit) {
            return refusal(http::status::request_header_fields_too_large, too_large("head", options_.header_bytes_max));
        }
        return refusal(http::status::bad_request,
                       make_error(Errc::malformed, "this is neither HTTP nor a Diorama frame: {}", error.message()));
    }

    Status check_access() {
        const auto& access = connection_.context().access;
        const auto host = parser_.header("host");
        // Simple health checkers speak HTTP/1.0 with no Host. Browsers never do.
        if (!host.empty() || !parser_.is_http_1_0) DIORAMA_TRY(access.check_host(host));
        if (!parser_.headers.contains("origin")) return {};
        DIORAMA_TRY(access.check_origin(parser_.header("origin"), host));
        extra_headers_ = fmt::format("Access-Control-Allow-Origin: {}\r\nVary: Origin\r\n", parser_.header("origin"));
        return {};
    }

    [[nodiscard]] bool asks_for_websocket() const {
        const std::string_view target = parser_.request.target;
        return target.substr(0, target.find('?')) == websocket_path;
    }

    Refusal check_upgrade() {
        if (parser_.request.method != "GET" || !parser_.upgrade()) {
            extra_headers_ += "Upgrade: websocket\r\n";
            return refusal(http::status::upgrade_required, invalid("this path takes only WebSocket handshakes"));
        }
        if (parser_.is_done() && connection_.input().empty()) return std::nullopt;
        return refusal(http::status::bad_request, {Errc::malformed, "data came before the handshake was answered"});
    }

    [[nodiscard]] bool is_preflight() const {
        return parser_.request.method == "OPTIONS" && parser_.headers.contains("origin");
    }

    HttpResponse preflight() {
        extra_headers_ +=
            "Access-Control-Allow-Methods: GET, HEAD, PUT, POST, DELETE\r\n"
            "Access-Control-Allow-Headers: Authorization, Content-Type\r\n"
            "Access-Control-Max-Age: 600\r\n";
        return {.status = static_cast<unsigned>(http::status::no_content)};
    }

    Task<> respond_endlessly(HttpResponse response) {
        // A large socket buffer would be a queue of stale pieces.
        constexpr int buffer_bytes = 64 * 1024;
        ErrorCode ignored;
        // NOLINTNEXTLINE(bugprone-unused-return-value): it fails only on a socket that has ended
        connection_.stream().socket().set_option(asio::socket_base::send_buffer_size{buffer_bytes}, ignored);
        connection_.spawn(abort_at_end_of_input(connection_), [] {});

        const auto more = response.more;
        response.body.insert(0, head_of(response, false));
        while (response.status == HttpResponse{}.status && !response.body.empty()) {
            Buffers buffers(1, asio::buffer(response.body));
            abort_when_stalled(connection_, now());
            const bool written = co_await connection_.write(std::move(buffers));
            if (!written) break;
            response = {};
            response = co_await ask(more, true);
        }
        connection_.abort();
    }

    /// While a response has nothing to write, only a read can tell that its peer has gone.
    static Task<> abort_at_end_of_input(Connection& connection) {
        for (bool more = true; more; connection.input().consume(connection.input().size())) {
            more = co_await connection.receive();
        }
        connection.abort();
    }

    Task<HttpResponse> ask_service() {
        return ask([this](HttpReply reply) { submit(std::move(reply)); }, false);
    }

    /// Answers with an empty response if the connection ends first, or if the answer `is_optional` and the server
    /// stops.
    Task<HttpResponse> ask(std::function<void(HttpReply)> question, bool is_optional) {
        // The service may take as long as it needs.
        connection_.set_alarm(Instant::max(), [] {});
        const auto slot = std::make_shared<ResponseSlot>();
        question(reply_into(slot));
        while (connection_.open() && !(is_optional && connection_.stopping())) {
            if (auto response = slot->take()) co_return std::move(*response);
            co_await connection_.woken();
        }
        co_return HttpResponse{};
    }

    [[nodiscard]] HttpReply reply_into(const std::shared_ptr<ResponseSlot>& slot) const {
        return [responder = std::make_shared<Responder>(slot, connection_.waker())](HttpResponse response) {
            responder->respond(std::move(response));
        };
    }

    void submit(HttpReply reply) {
        auto request = std::move(parser_.request);
        if (head_only_) request.method = "GET";
        request.hang_up = make_hang_up();
        connection_.context().service.handle(std::move(request), std::move(reply));
    }

    std::function<void()> make_hang_up() {
        auto wanted = std::make_shared<std::atomic<bool>>(false);
        connection_.on_wake([&connection = connection_, wanted] {
            if (*wanted) connection.abort();
        });
        return [wanted, wake = connection_.waker()] {
            *wanted = true;
            wake();
        };
    }

    [[nodiscard]] std::string head_of(const HttpResponse& response, bool keep_alive) const {
        const auto status = http::int_to_status(response.status);
        auto head = fmt::format("HTTP/1.1 {} {}\r\n{}Connection: {}\r\n", response.status,
                                std::string_view{http::obsolete_reason(status)}, extra_headers_,
                                keep_alive ? "keep-alive" : "close");
        const auto add_by_default = [&](const char* name, std::string_view value) {
            const auto is_it = [&](const auto& header) { return boost::beast::iequals(header.first, name); };
            if (std::ranges::none_of(response.headers, is_it)) head += fmt::format("{}: {}\r\n", name, value);
        };
        add_by_default("Cache-Control", "no-store");
        if (status == http::status::unauthorized) add_by_default("WWW-Authenticate", "Bearer");
        if (!response.allow.empty()) head += fmt::format("Allow: {}\r\n", response.allow);
        for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
        if (status != http::status::no_content && status != http::status::not_modified) {
            head += fmt::format("Content-Type: {}\r\nX-Content-Type-Options: nosniff\r\n", response.content_type);
            if (!response.more) head += fmt::format("Content-Length: {}\r\n", response.body.size());
        }
        return head += "\r\n";
    }

    static void abort_when_stalled(Connection& connection, Instant since) {
        connection.set_alarm(since + connection.options().silence_time, [&connection, since] {
            if (connection.last_sent() > since) return abort_when_stalled(connection, connection.last_sent());
            connection.abort();
        });
    }

    Connection& connection_;
    const NetworkOptions& options_;
    RequestParser parser_;
    std::string extra_headers_;
    bool head_only_ = false;
};

}  // namespace

Task<> serve_http(Connection& connection) {
    for (bool more = true; more;) {
        Exchange exchange{connection};
        more = co_await exchange.run();
        while (more && connection.resting() && connection.open() && !connection.stopping()) co_await connection.woken();
        if (more) more = co_await connection.await_input(1, now() + connection.options().silence_time);
    }
}

Task<> refuse_http(Connection& connection, Error reason) {
    Exchange exchange{connection};
    auto response = refusal_for(reason);
    co_await exchange.respond(std::move(response), false);
}

}  // namespace diorama::server
