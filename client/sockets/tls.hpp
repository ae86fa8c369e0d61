// One TLS connection, on a socket that never blocks.
#pragma once

#include <openssl/types.h>

#include <diorama/result.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "client/sockets/attempt.hpp"

namespace diorama::sockets {

using TlsContext = std::shared_ptr<SSL_CTX>;

/// The settings that both ends use, with no certificates yet.
TlsContext make_tls_context();

/// Why OpenSSL last failed on this thread. It then forgets.
std::string take_tls_error();

/// Asio's TLS stream would do, but it keeps 68 KiB for each idle connection, cannot try a write without starting an
/// operation, and cannot end one direction alone.
class Tls {
public:
    static constexpr std::size_t record_bytes = 16'384;

    /// `received` is what has already been read from the socket.
    static std::unique_ptr<Tls> server(const TlsContext& context, int socket, std::span<const std::uint8_t> received);
    /// The handshake fails unless `context` trusts the server's certificate, and that is for `host`: a name or an
    /// address.
    static Result<std::unique_ptr<Tls>> client(const TlsContext& context, int socket, const std::string& host);

    Tls(const TlsContext& context, int socket);
    Tls(const Tls&) = delete;
    Tls& operator=(const Tls&) = delete;
    ~Tls();

    Attempt shake_hands();
    Attempt read(std::span<std::uint8_t> room);
    /// Writes at most one record. Unless it is done, the next call must have the same bytes.
    Attempt write(std::span<const std::uint8_t> bytes);
    /// Tells the peer that nothing more comes, if the socket has room for that.
    void finish_writing();

    /// After a failed attempt: its cause, for people.
    [[nodiscard]] const std::string& failure() const { return failure_; }

private:
    /// OpenSSL's own socket layer would raise SIGPIPE, and could not be given what was already read.
    struct Wire;

    Attempt outcome_of(int status, std::size_t bytes);
    [[nodiscard]] std::string explain_failure() const;

    SSL* ssl_;
    int socket_;
    std::vector<std::uint8_t> received_;
    bool input_ended_ = false;
    int socket_error_ = 0;
    std::string failure_;
};

}  // namespace diorama::sockets
