// Where a server is.
#pragma once

#include <cstdint>
#include <diorama/result.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace diorama::client {

struct Address {
    enum class Kind : std::uint8_t { tcp, websocket, unix_socket };

    Kind kind = Kind::tcp;
    /// Without the brackets of an IPv6 address. For a Unix socket, its path.
    std::string host{};
    std::uint16_t port = 7400;
    bool encrypted = false;
    /// A PEM file of the certificates to trust, or empty for the system's.
    std::string ca_file{};

    /// "HOST:PORT", or the path.
    [[nodiscard]] std::string to_string() const;
    /// The value of HTTP's Host header.
    [[nodiscard]] std::string http_host() const { return kind == Kind::unix_socket ? "localhost" : to_string(); }
    bool operator==(const Address&) const = default;
};

/// Fails with `invalid_argument`.
Result<Address> parse_address(std::string_view url, std::string ca_file = {});
/// Reads ClientOptions::server and ca_file: one address or more, with commas between them.
Result<std::vector<Address>> parse_addresses(std::string_view urls, const std::string& ca_file = {});

/// Whether the fault lies with the daemon that was tried, so that another may do better.
bool may_try_another(const Error& failure);
/// One error that names what went wrong at each address.
Error none_served(std::span<const Error> failures);

}  // namespace diorama::client
