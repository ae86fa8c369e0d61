#include "client/cpp/transport/trust.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "protocol/support.hpp"

namespace diorama::client {

Result<sockets::TlsContext> load_trust(const std::string& ca_file) {
    if (ca_file.empty()) {
        // There are hundreds of them, too many to parse for each connection.
        static const auto system = [] {
            auto context = sockets::make_tls_context();
            SSL_CTX_set_default_verify_paths(context.get());
            return context;
        }();
        return system;
    }
    auto context = sockets::make_tls_context();
    ERR_clear_error();
    if (SSL_CTX_load_verify_file(context.get(), ca_file.c_str()) != 1) {
        return make_error(Errc::invalid_argument, "cannot read certificates from the CA file {}: {}", quote(ca_file),
                          sockets::take_tls_error());
    }
    // Whatever the file holds is trusted, even if it is not a root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
    return context;
}

}  // namespace diorama::client
