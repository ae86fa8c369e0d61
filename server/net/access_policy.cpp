#include "server/net/access_policy.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <optional>

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

constexpr std::string_view any = "*";

std::string lower_case(std::string_view text) {
    std::string lower{text};
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return lower;
}

bool made_of(std::string_view text, std::string_view characters) {
    return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

/// The NAME of a lower-case NAME or NAME:PORT. Nothing if it is neither.
std::optional<std::string_view> name_in(std::string_view host) {
    const auto colon = host.rfind(':');
    if (colon != std::string_view::npos && made_of(host.substr(colon + 1), "0123456789")) host = host.substr(0, colon);
    const bool valid = host.starts_with('[') && host.ends_with(']')
                           ? made_of(host.substr(1, host.size() - 2), "0123456789abcdef:.")
                           : made_of(host, "0123456789abcdefghijklmnopqrstuvwxyz.-_");
    return valid ? std::optional{host} : std::nullopt;
}

bool is_ip_address(std::string_view name) {
    in_addr address{};
    return name.starts_with('[') || ::inet_pton(AF_INET, std::string{name}.c_str(), &address) == 1;
}

bool is_loopback(std::string_view name) {
    // "127.0.0.1.example.com" is a name that anyone can own, so the whole of it must be an address.
    return name == "localhost" || name == "[::1]" || (name.starts_with("127.") && is_ip_address(name));
}

bool is_origin(std::string_view text) {
    const auto scheme_end = text.find("://");
    return scheme_end != std::string_view::npos && scheme_end > 0 && name_in(text.substr(scheme_end + 3));
}

/// Spells an origin as a browser sends it.
std::string plain_origin(std::string_view text) {
    auto origin = lower_case(text);
    if (origin.ends_with('/')) origin.pop_back();
    if ((origin.starts_with("http://") && origin.ends_with(":80")) ||
        (origin.starts_with("https://") && origin.ends_with(":443"))) {
        origin.erase(origin.rfind(':'));
    }
    return origin;
}

bool lists(const std::vector<std::string>& allowed, std::string_view value) {
    return std::ranges::any_of(allowed, [&](const std::string& entry) { return entry == value || entry == any; });
}

}  // namespace

Result<AccessPolicy> AccessPolicy::create(std::vector<std::string> hosts, std::vector<std::string> origins) {
    for (auto& host : hosts) {
        host = lower_case(host);
        if (host == any || name_in(host)) continue;
        return invalid(fmt::format("the allowed host {} is not NAME or NAME:PORT", quote(host)));
    }
    for (auto& origin : origins) {
        origin = plain_origin(origin);
        if (origin == any || is_origin(origin)) continue;
        return invalid(fmt::format("the allowed origin {} is not like http://localhost:3000", quote(origin)));
    }
    AccessPolicy policy;
    policy.hosts_ = std::move(hosts);
    policy.origins_ = std::move(origins);
    return policy;
}

void AccessPolicy::allow_this_machine() {
    any_address_ = true;
    std::array<char, HOST_NAME_MAX + 1> name{};
    if (::gethostname(name.data(), name.size() - 1) != 0) return;
    hosts_.push_back(lower_case(name.data()));
    hosts_.push_back(lower_case(name.data()) + ".local");
}

Status AccessPolicy::check_host(std::string_view host) const {
    const auto lower = lower_case(host);
    const auto name = name_in(lower);
    if (name && (is_loopback(*name) || lists(hosts_, *name) || lists(hosts_, lower))) return {};
    if (name && any_address_ && is_ip_address(*name)) return {};
    if (name && is_ours_ && is_ours_(*name)) return {};
    return make_error(Errc::forbidden, "the host {} is not allowed; start the daemon with --allow-host to allow it",
                      quote(host));
}

bool is_own_origin(std::string_view origin, std::string_view host) {
    const auto has_scheme = [&](std::string_view scheme) {
        return plain_origin(origin) == plain_origin(fmt::format("{}://{}", scheme, host));
    };
    // A proxy in front of the daemon may have added or removed TLS.
    return has_scheme("http") || has_scheme("https");
}

Status AccessPolicy::check_origin(std::string_view origin, std::string_view host) const {
    if (is_own_origin(origin, host) || lists(origins_, plain_origin(origin))) return {};
    return make_error(Errc::forbidden, "the origin {} is not allowed; start the daemon with --allow-origin to allow it",
                      quote(origin));
}

}  // namespace diorama::server
