#include "client/cpp/transport/address.hpp"

#include <sys/un.h>

#include <algorithm>
#include <charconv>

#include "protocol/support.hpp"

namespace diorama::client {
namespace {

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
        address.kind = Address::Kind::websocket;
    } else if (skip(url, "wss://")) {
        address = {.kind = Address::Kind::websocket, .port = https_port, .encrypted = true};
    } else if (skip(url, "https://")) {
        address = {.port = https_port, .encrypted = true};
    } else if (!skip(url, "http://") && !skip(url, "tcp://") && url.find("://") != std::string_view::npos) {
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

}  // namespace diorama::client
