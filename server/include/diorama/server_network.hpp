/// The parts of ServerOptions that guard connections. docs/tls.md and docs/configuration.md explain them.
#pragma once

#include <chrono>
#include <cstdint>
#include <diorama/limits.hpp>
#include <string>

namespace diorama {

/// From where a server with a certificate still takes TCP connections that have no TLS.
enum class PlainText : std::uint8_t { nowhere, loopback, anywhere };

struct TlsOptions {
    /// PEM files: the certificate followed by its issuers, and its private key. With neither, there is no TLS.
    /// They are read again when they change.
    std::string cert_file{};
    std::string key_file{};
    PlainText plain_text = PlainText::loopback;
};

/// What one client may take of a server.
struct ClientLimits {
    /// From one address beyond loopback.
    std::size_t connections = 1024;
    /// A connection that sends frames or requests faster than either is not read for a while. Nothing is lost.
    double messages_per_s = 20'000;
    std::uint64_t bytes_per_s = std::uint64_t{1024} * limits::mebibyte;
    /// A frame, or an HTTP body. It can only be lowered.
    std::size_t message_bytes = limits::message_bytes;
    /// For its first bytes, TLS included, and as long again for its hello or a request's headers.
    std::chrono::milliseconds handshake_time = limits::handshake_time;
};

}  // namespace diorama
