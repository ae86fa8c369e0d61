// A daemon with a certificate, and the ways to reach it.
#pragma once

#include <fmt/core.h>

#include <diorama/client.hpp>
#include <optional>

#include "tests/integration/tls/authority.hpp"
#include "tests/support/daemon.hpp"

namespace diorama::testing {

class Vault {
public:
    /// Starts the daemon with the files as they are.
    Daemon& start(Arguments flags = {}) {
        flags.insert(flags.end(), {"--tls-cert", cert_file, "--tls-key", key_file, "--no-render"});
        return daemon.emplace(std::move(flags));
    }

    void install(const Identity& identity) {
        replace(cert_file, identity.certificate_pem());
        replace(key_file, identity.key_pem());
    }

    void replace(const std::string& file, std::string_view content) {
        std::filesystem::rename(folder.write("new.pem", content), file);
    }

    [[nodiscard]] std::string url(std::string_view scheme = "https", std::string_view host = "127.0.0.1") const {
        return fmt::format("{}://{}:{}", scheme, host, daemon->port());
    }

    [[nodiscard]] static Result<Client> connect(const std::string& server, const std::string& trusted) {
        return Client::connect({.server = server,
                                .scene = "lab",
                                .create = SceneSettings{.clock = ClockKind::manual},
                                .timeout = patience,
                                .ca_file = trusted});
    }

    [[nodiscard]] bool logged(std::string_view words) const {
        return wait_until([&] { return daemon->log().find(words) != std::string::npos; });
    }

    TempDir folder;
    Identity authority = Identity::root();
    std::string ca_file = folder.write("ca.pem", authority.certificate_pem());
    Identity own = authority.issue();
    std::string cert_file = folder.write("cert.pem", own.certificate_pem());
    std::string key_file = folder.write("key.pem", own.key_pem());
    std::optional<Daemon> daemon;
};

}  // namespace diorama::testing
