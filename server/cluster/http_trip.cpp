// An HTTP request to a member.
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "server/cluster/trip.hpp"

namespace diorama::server {
namespace {

using AnswerParser = boost::beast::http::response_parser<boost::beast::http::empty_body>;

HttpResponse response_from(const AnswerParser::value_type& head) {
    using boost::beast::http::field;
    HttpResponse response{.status = head.result_int(), .content_type = std::string{head[field::content_type]}};
    for (const auto& header : head) {
        const bool added_anyway = header.name() == field::connection || header.name() == field::content_type ||
                                  header.name() == field::content_length ||
                                  header.name_string() == "X-Content-Type-Options";
        if (!added_anyway) response.headers.emplace_back(header.name_string(), header.value());
    }
    return response;
}

/// Where the reader of an endless answer asks for its next piece.
struct Appetite {
    HttpReply exchange(HttpReply reply) {
        const std::scoped_lock lock{mutex};
        return std::exchange(next, std::move(reply));
    }

    std::mutex mutex;
    HttpReply next;
    std::atomic<bool> ended = false;
};

class HttpTrip final : public Trip {
public:
    HttpTrip(Lane& lane, Courier::Itinerary itinerary, HttpRequest request, HttpReply reply, Courier::RequestHere here)
        : Trip{lane, std::move(itinerary), here != nullptr},
          request_{std::move(request)},
          reply_{std::move(reply)},
          here_{std::move(here)},
          body_ticket_{shared().budget->spend(request_.body.size())} {}

private:
    Task<std::optional<Error>> visit(Member member) override {
        const Status sent = co_await send(member);
        if (!sent) co_return sent.error();
        AnswerParser parser;
        Result<HttpResponse> response = co_await read_answer(parser);
        if (!response && request_.method == "GET") co_return response.error();
        if (response && was_turned_away(*response))
            co_return make_error(Errc::unavailable, "{} no longer takes the scene", url());

        shared().metrics.forwarded_requests.add();
        if (!response) {
            fail(make_error(Errc::unavailable, "it may or may not have been applied: {}", response.error().message));
        } else if (is_endless(parser)) {
            co_await pass_pieces(*response);
        } else {
            if (parser.get().keep_alive()) leave_spare(member);
            answer(std::move(*response));
        }
        co_return std::nullopt;
    }

    void stay(const Courier::Itinerary& itinerary) override {
        here_(itinerary, std::move(request_), std::move(reply_));
    }
    void fail(const Error& cause) override { answer(error_response(cause)); }
    void on_wake() override {
        if (appetite_->ended) cancel();
    }

    void answer(HttpResponse response) {
        response.ticket = shared().budget->spend(response.body.size());
        if (reply_) std::exchange(reply_, nullptr)(std::move(response));
    }

    /// A request that was not sent whole has done nothing.
    Task<Status> send(Member member) {
        const auto address = client::parse_address(member.url);
        if (!address) co_return address.error();
        if (!take_spare(member)) {
            const Status dialled = co_await dial(member);
            if (!dialled) co_return dialled;
        }
        const std::string head = head_for(*address);
        sockets::Buffers buffers;
        buffers.emplace_back(head.data(), head.size());
        buffers.emplace_back(request_.body.data(), request_.body.size());
        co_return co_await write(buffers);
    }

    /// Each value has passed this daemon's own parser, so none holds a line break.
    [[nodiscard]] std::string head_for(const client::Address& address) const {
        auto head = fmt::format("{} {} HTTP/1.1\r\n", request_.method, request_.target);
        const auto add = [&](std::string_view name, std::string_view value, std::string_view prefix = {}) {
            if (!value.empty()) head += fmt::format("{}: {}{}\r\n", name, prefix, value);
        };
        add("Host", address.http_host());
        add(cluster_key_header, shared().key);
        add("Authorization", request_.peer.token, "Bearer ");
        add("Content-Type", request_.content_type);
        add("Content-Length", std::to_string(request_.body.size()));
        add("If-None-Match", request_.if_none_match);
        return head += "\r\n";
    }

    static bool is_endless(const AnswerParser& parser) { return parser.need_eof(); }

    Task<Result<HttpResponse>> read_answer(AnswerParser& parser) {
        const Status begun = co_await read_head(parser);
        if (!begun) co_return begun.error();
        HttpResponse response = response_from(parser.get());
        const std::size_t length = parser.content_length().value_or(0);
        response.body.reserve(length);
        for (;;) {
            response.body += take_input(length - response.body.size());
            if (response.body.size() == length) co_return response;
            const Status received = co_await receive();
            if (!received) co_return received.error();
        }
    }

    Task<Status> read_head(AnswerParser& parser) {
        parser.body_limit(std::numeric_limits<std::uint64_t>::max());
        while (!parser.is_header_done()) {
            const Status received = co_await receive();
            if (!received) co_return received;
            sockets::ErrorCode error;
            input().consume(parser.put(boost::asio::const_buffer{input().bytes().data(), input().size()}, error));
            if (error && error != boost::beast::http::error::need_more) {
                co_return make_error(Errc::unavailable, "{} sent a bad answer: {}", url(), error.message());
            }
        }
        // A write must be answered, and its answer is small.
        co_return request_.method == "GET" ? shared().budget->check() : Status{};
    }

    std::string take_input(std::size_t most) {
        const auto bytes = input().bytes().first(std::min(most, input().size()));
        input().consume(bytes.size());
        return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    }

    /// The member is read only as fast as the client reads.
    Task<> pass_pieces(HttpResponse& response) {
        response.more = make_feed();
        answer(std::move(response));
        while (!appetite_->ended) {
            const HttpReply next = appetite_->exchange(nullptr);
            if (!next) {
                co_await woken();
                continue;
            }
            Status received;
            if (input().empty()) received = co_await receive();
            next(received ? HttpResponse{.body = take_input(input().size())} : error_response(received.error()));
            if (!received) break;
        }
    }

    std::function<void(HttpReply)> make_feed() {
        const auto end = [appetite = appetite_, wake = waker()](const void* /*nothing*/) {
            appetite->ended = true;
            wake();
        };
        return
            [appetite = appetite_, wake = waker(), reader = std::shared_ptr<const void>{nullptr, end}](HttpReply next) {
                appetite->exchange(std::move(next));
                wake();
            };
    }

    HttpRequest request_;
    HttpReply reply_;
    Courier::RequestHere here_;
    std::shared_ptr<const void> body_ticket_;
    std::shared_ptr<Appetite> appetite_ = std::make_shared<Appetite>();
};

}  // namespace

void start_http_trip(Lane& lane, Courier::Itinerary itinerary, HttpRequest request, HttpReply reply,
                     Courier::RequestHere here) {
    if (const auto room = lane.shared.budget->check(); !room) return reply(error_response(room.error()));
    Trip::start(
        std::make_shared<HttpTrip>(lane, std::move(itinerary), std::move(request), std::move(reply), std::move(here)));
}

}  // namespace diorama::server
