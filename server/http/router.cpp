#include "server/http/router.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace diorama::server {
namespace {

using Parts = std::vector<std::string>;

struct Target {
    Parts path;
    Call::Values query;
};

Parts split(std::string_view text, char separator) {
    Parts parts;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.emplace_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.emplace_back(text);
    return parts;
}

Result<std::string> percent_decoded(std::string_view text) {
    std::string decoded;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '%') {
            decoded += text[at];
            continue;
        }
        const auto digits = text.substr(at + 1, 2);
        std::uint8_t byte = 0;
        if (digits.size() < 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
            return make_error(Errc::malformed, "{} has a % with no two hex digits after it; write %25", quote(text));
        }
        decoded += static_cast<char>(byte);
        at += 2;
    }
    return decoded;
}

Result<Call::Values> parse_query(std::string_view text) {
    Call::Values query;
    for (auto& pair : split(text, '&')) {
        if (pair.empty()) continue;
        std::ranges::replace(pair, '+', ' ');
        const auto equals = pair.find('=');
        DIORAMA_LET(name, percent_decoded(pair.substr(0, equals)));
        DIORAMA_LET(value, percent_decoded(equals == std::string::npos ? "true" : pair.substr(equals + 1)));
        if (!query.emplace(name, std::move(value)).second) {
            return invalid(fmt::format("the query parameter {} is given twice", quote(name)));
        }
    }
    return query;
}

Result<Target> parse_target(std::string_view text) {
    const auto path = text.substr(0, text.find('?'));
    DIORAMA_LET(query, parse_query(text.substr(std::min(path.size() + 1, text.size()))));
    // Split first, so that %2F stays inside its part.
    Target target{split(path, '/'), std::move(query)};
    for (auto& part : target.path) {
        DIORAMA_LET(decoded, percent_decoded(part));
        part = std::move(decoded);
    }
    return target;
}

bool is_variable(std::string_view part) { return part.starts_with('{'); }

bool matches(const Parts& pattern, const Parts& path) {
    return std::ranges::equal(pattern, path, [](const std::string& wanted, const std::string& given) {
        return is_variable(wanted) ? !given.empty() : wanted == given;
    });
}

std::string scene_named(const Parts& pattern, const Parts& path) {
    const auto scene = std::ranges::find(pattern, "{scene}");
    return scene == pattern.end() ? "" : path[scene - pattern.begin()];
}

Result<Call::Values> values_of(const Route& route, const Parts& pattern, Target target) {
    for (const auto& [name, value] : target.query) {
        if (std::ranges::count(route.query, name) > 0) continue;
        const auto known = route.query.empty() ? "none" : fmt::format("{}", fmt::join(route.query, ", "));
        return invalid(fmt::format("unknown query parameter {}; this route takes {}", quote(name), known));
    }
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        if (is_variable(pattern[at])) target.query[pattern[at].substr(1, pattern[at].size() - 2)] = target.path[at];
    }
    return std::move(target.query);
}

/// No route takes a type that a web page may send without asking first.
bool takes_type(const Route& route, std::string type) {
    std::ranges::transform(type, type.begin(), [](unsigned char letter) { return std::tolower(letter); });
    type.resize(std::min(type.size(), type.find_first_of("; \t")));
    const bool is_file = type == "application/octet-stream" || type.starts_with("image/") || type.starts_with("model/");
    return type == "application/json" || (route.takes_files && is_file);
}

HttpResponse wrong_content_type(const Route& route, const HttpRequest& request) {
    auto response =
        error_response(make_error(Errc::malformed, "a body needs Content-Type: application/{}, not {}",
                                  route.takes_files ? "octet-stream" : "json", quote(request.content_type)));
    response.status = 415;
    return response;
}

HttpResponse unrouted(const HttpRequest& request, const Parts& methods) {
    if (methods.empty()) {
        const auto path = std::string_view{request.target}.substr(0, request.target.find('?'));
        return error_response(make_error(Errc::not_found, "no route fits {}; GET /v1 lists them", quote(path)));
    }
    auto allow = fmt::format("{}", fmt::join(methods, ", "));
    auto response = error_response(invalid(fmt::format("this path takes {}, not {}", allow, quote(request.method))));
    response.status = 405;
    response.allow = std::move(allow);
    return response;
}

}  // namespace

Router::Router(Worker worker, const Tokens& tokens, std::size_t work_bytes_max)
    : worker_{std::move(worker)}, tokens_{tokens}, budget_{std::make_shared<WorkBudget>(work_bytes_max)} {}

void Router::add(Route route, Handler handler) {
    auto parts = split(route.pattern, '/');
    // A route on a scene must say which, and must not take a need that would overlook its name.
    const Reach reach = route.need.reach;
    const bool names_scene = std::ranges::count(parts, "{scene}") > 0;
    DIORAMA_ASSERT(reach == Reach::all_scenes || names_scene == (reach == Reach::scene || reach == Reach::whole_scene));
    entries_.push_back({std::move(route), std::move(parts), std::move(handler)});
}

std::vector<std::string> Router::routes() const {
    std::vector<std::string> routes;
    routes.reserve(entries_.size());
    for (const auto& entry : entries_) routes.push_back(fmt::format("{} {}", entry.route.method, entry.route.pattern));
    return routes;
}

Result<Caller> Router::admit(const Entry& entry, const Parts& path, const Peer& peer) const {
    auto caller = tokens_.identify(peer.token);
    // A stale cookie must not keep a browser from the page that asks for a new token.
    if (!caller && entry.route.need.reach == Reach::no_token) return Caller::stranger();
    if (!caller) return caller;
    DIORAMA_TRY(caller->check(entry.route.need, scene_named(entry.parts, path)));
    return caller;
}

const Router::Entry* Router::find(const std::string& method, const Parts& path) const {
    const auto entry = std::ranges::find_if(entries_, [&](const Entry& each) {
        return each.route.method == (method == "HEAD" ? "GET" : method) && matches(each.parts, path);
    });
    return entry == entries_.end() ? nullptr : &*entry;
}

std::optional<Router::Match> Router::match(const HttpRequest& head) const {
    const auto target = parse_target(head.target);
    const Entry* const entry = target ? find(head.method, target->path) : nullptr;
    if (entry == nullptr) return std::nullopt;
    auto caller = admit(*entry, target->path, head.peer);
    if (!caller) return std::nullopt;
    return Match{entry->route.pattern, scene_named(entry->parts, target->path), std::move(*caller)};
}

std::optional<HttpResponse> Router::screen(const HttpRequest& head) const {
    if (!tokens_.needed()) return std::nullopt;
    const auto target = parse_target(head.target);
    if (!target) return error_response(target.error());
    const Entry* const entry = find(head.method, target->path);
    // Whatever fits no route is refused anyway, and only those with a token may have its body read first.
    const Entry unrouted{{head.method, "", need::token()}, {}, {}};
    const auto caller = admit(entry == nullptr ? unrouted : *entry, target->path, head.peer);
    if (caller) return std::nullopt;
    return error_response(caller.error());
}

void Router::handle(HttpRequest request, HttpReply reply) const {
    auto target = parse_target(request.target);
    if (!target) return reply(error_response(target.error()));

    Parts other_methods;
    for (const auto& entry : entries_) {
        if (!matches(entry.parts, target->path)) continue;
        if (entry.route.method != request.method) {
            other_methods.push_back(entry.route.method);
            if (entry.route.method == "GET") other_methods.emplace_back("HEAD");
            continue;
        }
        auto caller = admit(entry, target->path, request.peer);
        if (!caller) return reply(error_response(caller.error()));
        if (!request.body.empty() && !takes_type(entry.route, request.content_type)) {
            return reply(wrong_content_type(entry.route, request));
        }
        auto values = values_of(entry.route, entry.parts, std::move(*target));
        if (!values) return reply(error_response(values.error()));
        if (const auto room = budget_->check(); !room && !entry.route.immediate) {
            return reply(error_response(room.error()));
        }
        return dispatch(entry, std::make_shared<Call>(std::move(*caller), std::move(*values), std::move(request),
                                                      std::move(reply), budget_));
    }
    reply(unrouted(request, other_methods));
}

void Router::dispatch(const Entry& entry, const SharedCall& call) const {
    const auto run = [&entry, call] {
        if (const auto accepted = entry.handler(call); !accepted) call->reply(accepted.error());
    };
    if (entry.route.immediate) return run();
    worker_(run);
}

}  // namespace diorama::server
