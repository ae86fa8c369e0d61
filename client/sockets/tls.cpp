#include "client/sockets/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "protocol/support.hpp"

namespace diorama::sockets {

TlsContext make_tls_context() {
    TlsContext context{SSL_CTX_new(TLS_method()), SSL_CTX_free};
    if (!context) throw std::bad_alloc{};
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
    // Frames and HTTP bodies state their own sizes, so a stream that was cut short is noticed above TLS.
    SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context.get(),
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
    return context;
}

std::string take_tls_error() {
    const auto error = ERR_peek_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
    const char* reason = ERR_reason_error_string(error);
    return reason != nullptr ? reason : "OpenSSL gives no reason";
}

struct Tls::Wire {
    static const BIO_METHOD* method() {
        static const BIO_METHOD* const made = [] {
            BIO_METHOD* method = BIO_meth_new(BIO_TYPE_SOURCE_SINK | BIO_get_new_index(), "diorama socket");
            BIO_meth_set_read(method, read);
            BIO_meth_set_write(method, write);
            BIO_meth_set_ctrl(method, control);
            return method;
        }();
        return made;
    }

    static Tls& of(BIO* wire) { return *static_cast<Tls*>(BIO_get_data(wire)); }

    static int read(BIO* wire, char* room, int size) {
        Tls& tls = of(wire);
        BIO_clear_retry_flags(wire);
        if (!tls.received_.empty()) {
            const auto count = std::min<std::ptrdiff_t>(size, std::ssize(tls.received_));
            std::copy_n(tls.received_.begin(), count, room);
            tls.received_ = std::vector(tls.received_.begin() + count, tls.received_.end());
            return static_cast<int>(count);
        }
        const auto count = ::recv(tls.socket_, room, size, MSG_DONTWAIT);
        tls.input_ended_ = count == 0;
        return checked(wire, count, BIO_FLAGS_READ);
    }

    static int write(BIO* wire, const char* bytes, int size) {
        BIO_clear_retry_flags(wire);
        return checked(wire, ::send(of(wire).socket_, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL), BIO_FLAGS_WRITE);
    }

    static int checked(BIO* wire, ssize_t count, int direction) {
        if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            BIO_set_flags(wire, direction | BIO_FLAGS_SHOULD_RETRY);
        } else if (count < 0) {
            of(wire).socket_error_ = errno;
        }
        return static_cast<int>(count);
    }

    static long control(BIO* wire, int command, long /*number*/, void* /*pointer*/) {
        return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && of(wire).input_ended_) ? 1 : 0;
    }
};

Tls::Tls(const TlsContext& context, int socket) : ssl_{SSL_new(context.get())}, socket_{socket} {
    BIO* wire = ssl_ != nullptr ? BIO_new(Wire::method()) : nullptr;
    if (wire == nullptr) {
        SSL_free(ssl_);
        throw std::bad_alloc{};
    }
    BIO_set_data(wire, this);
    BIO_set_init(wire, 1);
    SSL_set_bio(ssl_, wire, wire);
}

Tls::~Tls() { SSL_free(ssl_); }

std::unique_ptr<Tls> Tls::server(const TlsContext& context, int socket, std::span<const std::uint8_t> received) {
    auto tls = std::make_unique<Tls>(context, socket);
    tls->received_.assign(received.begin(), received.end());
    SSL_set_accept_state(tls->ssl_);
    return tls;
}

Result<std::unique_ptr<Tls>> Tls::client(const TlsContext& context, int socket, const std::string& host) {
    auto tls = std::make_unique<Tls>(context, socket);
    SSL_set_connect_state(tls->ssl_);
    SSL_set_verify(tls->ssl_, SSL_VERIFY_PEER, nullptr);
    X509_VERIFY_PARAM* expected = SSL_get0_param(tls->ssl_);
    if (X509_VERIFY_PARAM_set1_ip_asc(expected, host.c_str()) == 1) return tls;

    X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    // To OpenSSL, an empty name means any name, and one with a leading dot any name under it.
    if (host.empty() || host.starts_with('.') || X509_VERIFY_PARAM_set1_host(expected, host.data(), host.size()) != 1 ||
        SSL_set_tlsext_host_name(tls->ssl_, host.c_str()) != 1) {
        return make_error(Errc::invalid_argument, "{} is not a name that a certificate can have", quote(host));
    }
    return tls;
}

// OpenSSL judges each call by its thread's queue of errors, so the queue must start empty.

Attempt Tls::shake_hands() {
    ERR_clear_error();
    return outcome_of(SSL_do_handshake(ssl_), 0);
}

Attempt Tls::read(std::span<std::uint8_t> room) {
    ERR_clear_error();
    std::size_t count = 0;
    const int status = SSL_read_ex(ssl_, room.data(), room.size(), &count);
    return outcome_of(status, count);
}

Attempt Tls::write(std::span<const std::uint8_t> bytes) {
    ERR_clear_error();
    std::size_t count = 0;
    const int status = SSL_write_ex(ssl_, bytes.data(), std::min(bytes.size(), record_bytes), &count);
    return outcome_of(status, count);
}

void Tls::finish_writing() {
    if (failure_.empty() && SSL_is_init_finished(ssl_) == 1) SSL_shutdown(ssl_);
    ERR_clear_error();
}

Attempt Tls::outcome_of(int status, std::size_t bytes) {
    using enum Attempt::Outcome;
    if (status == 1) return {done, bytes};
    const int error = SSL_get_error(ssl_, status);
    if (error == SSL_ERROR_WANT_READ) return {needs_input};
    if (error == SSL_ERROR_WANT_WRITE) return {needs_room};
    if (error == SSL_ERROR_ZERO_RETURN) return {ended};
    if (failure_.empty()) failure_ = explain_failure();
    ERR_clear_error();
    return {failed, 0, socket_error_ != 0 ? socket_error_ : EPROTO};
}

std::string Tls::explain_failure() const {
    if (socket_error_ != 0) return std::generic_category().message(socket_error_);
    const long verdict = SSL_get_verify_result(ssl_);
    switch (verdict) {
        case X509_V_OK: break;
        case X509_V_ERR_HOSTNAME_MISMATCH:
        case X509_V_ERR_IP_ADDRESS_MISMATCH: return "its certificate is for another name or address";
        case X509_V_ERR_CERT_HAS_EXPIRED: return "its certificate has expired";
        case X509_V_ERR_CERT_NOT_YET_VALID: return "its certificate is not valid yet; check both machines' clocks";
        default:
            return fmt::format("its certificate is not trusted ({}); name its issuer with --ca-file or ca_file",
                               X509_verify_cert_error_string(verdict));
    }
    if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER) return "it does not speak TLS";
    return "TLS failed: " + take_tls_error();
}

}  // namespace diorama::sockets
