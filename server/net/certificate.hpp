// The server's certificate and key, as their files last held a good pair.
#pragma once

#include <diorama/result.hpp>
#include <memory>
#include <mutex>
#include <string>

#include "client/sockets/tls.hpp"

namespace diorama::server {

/// Any thread may call it. A connection keeps the pair that it began with.
class Certificate {
public:
    /// Both files are PEM, and may be the same one. The first has the certificate, and then its issuers.
    static Result<std::shared_ptr<Certificate>> load(std::string chain_file, std::string key_file);

    [[nodiscard]] sockets::TlsContext context() const;
    /// Whether the certificate is for this host name.
    [[nodiscard]] bool covers(std::string_view name) const;

    /// Reads the files again, and logs the outcome. On a failure, the pair in use stays.
    Status reload();
    /// The same, if the files differ from when they were last read.
    void reload_if_changed();

private:
    /// What the files hold, or else why they cannot be read.
    struct Contents {
        std::string chain{};
        std::string key{};
        std::string failure{};

        bool operator==(const Contents&) const = default;
    };

    Certificate(std::string chain_file, std::string key_file)
        : chain_file_{std::move(chain_file)}, key_file_{std::move(key_file)} {}

    [[nodiscard]] Contents read() const;
    [[nodiscard]] Result<sockets::TlsContext> parse() const;
    Status replace();

    std::string chain_file_;
    std::string key_file_;

    std::mutex reloading_;
    Contents seen_;

    /// Never held during a read of the disk.
    mutable std::mutex mutex_;
    sockets::TlsContext context_;
};

}  // namespace diorama::server
