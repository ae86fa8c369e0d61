#include "server/http/call.hpp"

#include <charconv>
#include <diorama/json.hpp>
#include <diorama/limits.hpp>
#include <utility>

namespace diorama::server {
namespace {

unsigned status_of(Errc code) {
    switch (code) {
        case Errc::malformed:
        case Errc::invalid_argument: return 400;
        case Errc::unauthorized: return 401;
        case Errc::forbidden: return 403;
        case Errc::not_found: return 404;
        case Errc::ambiguous_name:
        case Errc::cycle:
        case Errc::singular_transform:
        case Errc::conflict: return 409;
        case Errc::expired: return 410;
        case Errc::limit_exceeded: return 413;
        case Errc::locked: return 423;
        case Errc::unsupported: return 422;
        case Errc::unavailable: return 503;
        case Errc::timed_out: return 504;
        case Errc::damaged: break;
    }
    return 500;
}

std::optional<std::uint64_t> whole_number(std::string_view text) {
    std::uint64_t number = 0;
    const auto parsed = std::from_chars(text.begin(), text.end(), number);
    if (parsed.ec != std::errc{} || parsed.ptr != text.end()) return std::nullopt;
    return number;
}

}  // namespace

HttpResponse json_response(std::string json) {
    json += '\n';
    return {.body = std::move(json)};
}

HttpResponse error_response(const Error& error) {
    auto response = json_response(fmt::format(R"({{"error":{}}})", to_json(error)));
    response.status = status_of(error.code);
    return response;
}

Status WorkBudget::check() const {
    if (bytes_ < bytes_max_) return {};
    return make_error(Errc::unavailable, "other requests and answers hold {} bytes or more; try again", bytes_max_);
}

std::shared_ptr<const void> WorkBudget::spend(std::size_t bytes) {
    bytes_ += bytes;
    return {this, [self = shared_from_this(), bytes](const void* /*budget*/) { self->bytes_ -= bytes; }};
}

Call::Call(Caller caller, Values values, HttpRequest request, HttpReply reply, std::shared_ptr<WorkBudget> budget)
    : caller_{std::move(caller)},
      values_{std::move(values)},
      request_{std::move(request)},
      reply_{std::move(reply)},
      budget_{std::move(budget)} {
    hold(budget_->spend(body().size()));
}

std::optional<std::string> Call::value(std::string_view name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) return std::nullopt;
    return found->second;
}

NodeRef node_in_url(std::string text) {
    if (const auto id = whole_number(text)) return NodeId{*id};
    return text;
}

NodeRef Call::node(std::string_view name) const { return node_in_url(value(name).value_or("/")); }

Result<bool> Call::flag(std::string_view name) const {
    const auto text = value(name).value_or("false");
    if (text == "true" || text == "false") return text == "true";
    return invalid_field(name, fmt::format("must be true or false, not {}", quote(text)));
}

Result<std::optional<std::uint64_t>> Call::number(std::string_view name) const {
    const auto text = value(name);
    if (!text) return std::optional<std::uint64_t>{};
    if (const auto number = whole_number(*text)) return number;
    return invalid_field(name, fmt::format("must be a whole number, not {}", quote(*text)));
}

Result<std::string> Call::user() const {
    auto user = caller_.user(value("user").value_or("http"));
    DIORAMA_TRY(check_limit(user.size(), limits::user_name_bytes, "bytes in a user name"));
    if (!is_utf8(user)) return invalid_field("user", "must be UTF-8");
    return user;
}

void Call::reply(Result<HttpResponse> response) {
    if (!reply_) return;
    auto answer = response ? std::move(*response) : error_response(response.error());
    answer.ticket = budget_->spend(answer.body.size());
    if (answer.more) {
        answer.more = [more = std::move(answer.more), watch = caller_.on_revoked(request_.hang_up)](HttpReply next) {
            more(std::move(next));
        };
    }
    held_.clear();
    std::exchange(reply_, nullptr)(std::move(answer));
}

}  // namespace diorama::server
