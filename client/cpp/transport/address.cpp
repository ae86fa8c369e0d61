#include "client/cpp/transport/address.hpp"

#include <sys/un.h>

#include <algorithm>
#include <charconv>

#include "protocol/support.hpp"

namespace diorama::client {
namespace {

constexpr std::uint16_t http_port = 80;
constexpr std::uint16_t https_port = 443;

bool skip(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

Result<Address> parse_path(std::string_view path) {
    if (path.starts_with("///")) path.remove_prefix(2);
    if (path.empty()) return invalid("it has no path");
    if (path.size() >= sizeof(sockaddr_un::sun_path)) return invalid("the path is too long for a Unix socket");
    return Address{Address::Kind::unix_socket, std::string{path}};
}

bool is_host_character(char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           std::string_view{".-_:%"}.find(character) != std::string_view::npos;
}

Result<Address> parse_host_and_port(std::string_view text, Address address) {
    const bool bracketed = skip(text, "[");
    const auto host = text.substr(0, text.find(bracketed ? ']' : ':'));
    text.remove_prefix(host.size());
    if (host.empty() || !std::ranges::all_of(host, is_host_character) || (bracketed && !skip(text, "]"))) {
        return invalid("its host is not a name or an IP address");
    }
    address.host = host;
    if (text.empty()) return address;

    const bool has_colon = skip(text, ":");
    const auto [end, error] = std::from_chars(text.begin(), text.end(), address.port);
    if (!has_colon || error != std::errc{} || end != text.end() || address.port == 0) {
        return invalid("its port is not a number from 1 to 65535");
    }
    return address;
}

Result<Address> parse(std::string_view url) {
    if (skip(url, "unix:")) return parse_path(url);
    Address address;
    if (skip(url, "ws://")) {
        address = {.kind = Address::Kind::websocket, .port = http_port};
    } else if (skip(url, "wss://")) {
        address = {.kind = Address::Kind::websocket, .port = https_port, .encrypted = true};
    } else if (skip(url, "https://")) {
        address = {.port = https_port, .encrypted = true};
    } else if (skip(url, "http://")) {
        address = {.port = http_port};
    } else if (!skip(url, "tcp://") && url.find("://") != std::string_view::npos) {
        return invalid("its scheme is not supported");
    }
    const auto authority = url.substr(0, url.find('/'));
    const auto path = url.substr(authority.size());
    if (path.size() > 1 && (address.kind != Address::Kind::websocket || path != "/v1/ws"))
        return invalid("it has a path");
    return parse_host_and_port(authority, std::move(address));
}

}  // namespace

std::string Address::to_string() const {
    if (kind == Kind::unix_socket) return host;
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Result<Address> parse_address(std::string_view url, std::string ca_file) {
    auto address = parse(url);
    if (address) {
        address->ca_file = std::move(ca_file);
        return address;
    }
    return make_error(
        Errc::invalid_argument,
        "{} is not a server address: {}. Use http://HOST:PORT, the same with https, ws or wss, or unix:PATH",
        quote(url), address.error().message);
}

Result<std::vector<Address>> parse_addresses(std::string_view urls, const std::string& ca_file) {
    constexpr std::string_view blanks = " \t\r\n";
    std::vector<Address> addresses;
    do {
        const auto end = std::min(urls.find(','), urls.size());
        auto url = urls.substr(0, end);
        urls.remove_prefix(std::min(end + 1, urls.size()));
        url.remove_prefix(std::min(url.find_first_not_of(blanks), url.size()));
        url = url.substr(0, url.find_last_not_of(blanks) + 1);
        const bool last_chance = addresses.empty() && urls.empty();
        if (url.empty() && !last_chance) continue;
        DIORAMA_LET(address, parse_address(url, ca_file));
        addresses.push_back(std::move(address));
    } while (!urls.empty());
    return addresses;
}

bool may_try_another(const Error& failure) {
    return failure.code == Errc::unavailable || failure.code == Errc::timed_out;
}

Error none_served(std::span<const Error> failures) {
    if (failures.size() == 1) return failures.front();
    std::string causes;
    for (const Error& failure : failures) causes += (causes.empty() ? "" : "; ") + failure.message;
    return make_error(Errc::unavailable, "none of the addresses served: {}", causes);
}

}  // namespace diorama::client
