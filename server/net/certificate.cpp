#include "server/net/certificate.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <spdlog/fmt/chrono.h>
#include <spdlog/spdlog.h>

#include <diorama/limits.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

constexpr std::size_t pem_bytes_max = limits::mebibyte;

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

Result<std::string> read_pem(const std::string& path) {
    std::error_code error;
    // It also fails for a pipe, which could block for ever.
    const auto size = std::filesystem::file_size(path, error);
    if (error) return invalid(fmt::format("cannot read {}: {}", quote(path), error.message()));
    DIORAMA_TRY(check_limit(size, pem_bytes_max, fmt::format("bytes in {}", quote(path))));
    std::ifstream file{path, std::ios::binary};
    if (!file) return invalid(fmt::format("cannot read {}: {}", quote(path), std::generic_category().message(errno)));
    return std::string{std::istreambuf_iterator<char>{file}, {}};
}

Owned<BIO> reader_of(const std::string& text) {
    return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree};
}

/// Without it, OpenSSL would ask on the terminal.
int no_password(char* /*room*/, int /*size*/, int /*writing*/, void* /*user*/) { return -1; }

bool use_chain(SSL_CTX* context, const std::string& pem) {
    const auto reader = reader_of(pem);
    const auto next = [&] {
        return Owned<X509>{PEM_read_bio_X509(reader.get(), nullptr, no_password, nullptr), X509_free};
    };
    const auto own = next();
    if (!own || SSL_CTX_use_certificate(context, own.get()) != 1) return false;
    while (const auto issuer = next()) {
        if (SSL_CTX_add1_chain_cert(context, issuer.get()) != 1) return false;
    }
    // Any other reason is a chain that is damaged, or still being written.
    if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) return false;
    ERR_clear_error();
    return true;
}

const ASN1_TIME* end_of(const sockets::TlsContext& context) {
    return X509_get0_notAfter(SSL_CTX_get0_certificate(context.get()));
}

bool has_expired(const sockets::TlsContext& context) { return X509_cmp_current_time(end_of(context)) < 0; }

std::string expiry_of(const sockets::TlsContext& context) {
    std::tm time{};
    ASN1_TIME_to_tm(end_of(context), &time);
    return fmt::format("{:%Y-%m-%d %H:%M} UTC", time);
}

}  // namespace

Result<std::shared_ptr<Certificate>> Certificate::load(std::string chain_file, std::string key_file) {
    if (chain_file.empty() || key_file.empty()) return invalid("TLS needs both --tls-cert and --tls-key");
    std::shared_ptr<Certificate> loaded{new Certificate{std::move(chain_file), std::move(key_file)}};
    loaded->seen_ = loaded->read();
    DIORAMA_LET(context, loaded->parse());
    // A daemon that starts can still be reached over loopback, and takes up the renewed pair by itself.
    if (has_expired(context)) {
        spdlog::warn("the certificate in {} expired on {}", quote(loaded->chain_file_), expiry_of(context));
    }
    loaded->context_ = std::move(context);
    return loaded;
}

sockets::TlsContext Certificate::context() const {
    const std::scoped_lock lock{mutex_};
    return context_;
}

bool Certificate::covers(std::string_view name) const {
    const auto present = context();
    return X509_check_host(SSL_CTX_get0_certificate(present.get()), name.data(), name.size(), 0, nullptr) == 1;
}

Certificate::Contents Certificate::read() const {
    auto chain = read_pem(chain_file_);
    auto key = read_pem(key_file_);
    if (!chain || !key) return {.failure = (chain ? key : chain).error().message};
    return {std::move(*chain), std::move(*key)};
}

Result<sockets::TlsContext> Certificate::parse() const {
    if (!seen_.failure.empty()) return invalid(seen_.failure);
    auto context = sockets::make_tls_context();
    ERR_clear_error();
    if (!use_chain(context.get(), seen_.chain)) {
        return invalid(
            fmt::format("{} is not a usable PEM certificate: {}", quote(chain_file_), sockets::take_tls_error()));
    }
    const Owned<EVP_PKEY> key{PEM_read_bio_PrivateKey(reader_of(seen_.key).get(), nullptr, no_password, nullptr),
                              EVP_PKEY_free};
    const bool fits = key && X509_check_private_key(SSL_CTX_get0_certificate(context.get()), key.get()) == 1 &&
                      SSL_CTX_use_PrivateKey(context.get(), key.get()) == 1;
    ERR_clear_error();
    if (!key) return invalid(fmt::format("{} is not a PEM private key without a password", quote(key_file_)));
    if (!fits) {
        return invalid(
            fmt::format("the key in {} is not that of the certificate in {}", quote(key_file_), quote(chain_file_)));
    }
    return context;
}

Status Certificate::replace() {
    auto context = parse();
    if (context && has_expired(*context)) {
        context = invalid(fmt::format("the one in {} expired on {}", quote(chain_file_), expiry_of(*context)));
    }
    if (!context) {
        spdlog::warn("keeping the old certificate: {}", context.error().message);
        return context.error();
    }
    {
        const std::scoped_lock lock{mutex_};
        context_ = *context;
    }
    spdlog::info("reloaded the certificate in {}, which is good until {}", quote(chain_file_), expiry_of(*context));
    return {};
}

Status Certificate::reload() {
    const std::scoped_lock lock{reloading_};
    seen_ = read();
    return replace();
}

void Certificate::reload_if_changed() {
    const std::scoped_lock lock{reloading_};
    // Times and inodes would miss some ways of replacing a file, such as a swapped link to a folder above it.
    auto contents = read();
    if (contents == seen_) return;
    seen_ = std::move(contents);
    static_cast<void>(replace());
}

}  // namespace diorama::server
