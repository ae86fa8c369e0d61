#include "tests/integration/tls/authority.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <functional>
#include <stdexcept>

namespace diorama::testing {
namespace {

void succeeds(bool succeeded) {
    if (!succeeded) throw std::runtime_error{"OpenSSL could not make a certificate"};
}

std::string text_from(const std::function<int(BIO*)>& write) {
    const std::unique_ptr<BIO, void (*)(BIO*)> memory{BIO_new(BIO_s_mem()), BIO_vfree};
    succeeds(write(memory.get()) == 1);
    char* text = nullptr;
    const auto size = BIO_get_mem_data(memory.get(), &text);
    return {text, static_cast<std::size_t>(size)};
}

void extend(X509* certificate, int kind, const std::string& value) {
    const std::unique_ptr<X509_EXTENSION, void (*)(X509_EXTENSION*)> extension{
        X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str()), X509_EXTENSION_free};
    succeeds(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

}  // namespace

Identity::Identity(const CertificateRequest& request, const Identity* issuer)
    : key_{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free}, certificate_{X509_new(), X509_free} {
    static long serial = 0;
    if (issuer == nullptr) issuer = this;
    X509* const made = certificate_.get();
    X509_set_version(made, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(made), ++serial);
    X509_time_adj_ex(X509_getm_notBefore(made), -365, 0, nullptr);
    X509_time_adj_ex(X509_getm_notAfter(made), static_cast<int>(request.lifetime.count()), 0, nullptr);
    X509_set_pubkey(made, key_.get());

    const auto name = "test " + std::to_string(serial);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
    X509_set_issuer_name(made, X509_get_subject_name(issuer->certificate_.get()));
    if (request.names.empty()) {
        extend(made, NID_basic_constraints, "critical,CA:TRUE");
    } else {
        extend(made, NID_subject_alt_name, request.names);
    }
    succeeds(X509_sign(made, issuer->key_.get(), EVP_sha256()) > 0);
}

std::string Identity::certificate_pem() const {
    return text_from([this](BIO* out) { return PEM_write_bio_X509(out, certificate_.get()); });
}

std::string Identity::key_pem(const char* password) const {
    return text_from([&](BIO* out) {
        return PEM_write_bio_PrivateKey(out, key_.get(), password != nullptr ? EVP_aes_128_cbc() : nullptr, nullptr, 0,
                                        nullptr, const_cast<char*>(password));
    });
}

}  // namespace diorama::testing
