// Certificates that a test makes for itself.
#pragma once

#include <openssl/types.h>

#include <chrono>
#include <memory>
#include <string>

namespace diorama::testing {

struct CertificateRequest {
    /// As OpenSSL spells a subjectAltName. With none, the certificate may issue others.
    std::string names = "DNS:localhost,IP:127.0.0.1";
    /// Negative for one that has expired.
    std::chrono::days lifetime{30};
};

/// A key with its certificate.
class Identity {
public:
    /// A new authority, which signs its own certificate.
    static Identity root() { return Identity{{.names = ""}, nullptr}; }
    [[nodiscard]] Identity issue(const CertificateRequest& request = {}) const { return Identity{request, this}; }

    [[nodiscard]] std::string certificate_pem() const;
    [[nodiscard]] std::string key_pem(const char* password = nullptr) const;

private:
    Identity(const CertificateRequest& request, const Identity* issuer);

    std::shared_ptr<EVP_PKEY> key_;
    std::shared_ptr<X509> certificate_;
};

}  // namespace diorama::testing
