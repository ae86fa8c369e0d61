// What every command shares: the global options, the way to the server, and how a failure ends the program.
#pragma once

#include <diorama/recording.hpp>
#include <optional>
#include <string>

#include "client/cpp/transport/http.hpp"

namespace diorama::cli {

enum class ExitCode : std::uint8_t { success, refused, usage, unreachable };

struct GlobalOptions {
    std::string server{default_server};
    std::string user{};
    std::string token{};
    std::string token_file{};
    std::string ca_file{};
    bool json = false;
    double timeout_s = 60;
    Encoding encoding = Encoding::packed;
    std::optional<double> rate{};
    std::optional<bool> compress{};
};

/// Leaves the token to use in `options.token`. Either flag comes before DIORAMA_TOKEN, and that before
/// DIORAMA_TOKEN_FILE.
Status settle_token(GlobalOptions& options);

enum class IfMissing : std::uint8_t { fail, create };

class Context {
public:
    explicit Context(GlobalOptions options) : options_{std::move(options)} {}

    [[nodiscard]] const GlobalOptions& options() const { return options_; }
    [[nodiscard]] ClientOptions client_options(const std::string& scene, ViewRoots view = {}) const;

    // The client lives as long as the Context.
    // Those that only read say so, and a relay then serves them without the scene's owner.
    Result<Client*> subscribe(const std::string& scene, ViewRoots view = {});
    Result<Client*> connect_to_read(const std::string& scene);
    Result<Client*> connect_to_write(const std::string& scene, IfMissing if_missing = IfMissing::fail);
    Result<Client*> connect_without_scene() { return connect(client_options({})); }

    /// After a refusal, deletes the scene that connect_to_write() created, unless someone has written to it.
    void remove_new_scene();

    Result<Recorder> record(const std::string& scene, ViewRoots view, const std::string& file, IfExists if_exists);

    /// Returns the body of a reply that is not a refusal.
    Result<std::string> request(client::HttpRequest request);
    /// The same, on a route under /v1/scenes/SCENE.
    Result<std::string> request(const std::string& scene, client::HttpRequest request);

    /// If `error` came of `scene` not existing, an error that names the scenes that do.
    [[nodiscard]] Error explain(Error error, const std::string& scene) const;
    /// The next failure lies in a user's file. `line` is 0 if it is not known.
    void blame(std::string file, std::size_t line);

    /// Prints one of the two, as --json chose.
    void print(std::string_view text, std::string_view json) const;
    /// A remark on stderr. With --json there is none, so that a failure's stderr is one JSON object.
    void note(std::string_view text) const;
    /// Prints the error on stderr.
    [[nodiscard]] ExitCode fail(const Error& error) const;

private:
    Result<Client*> connect(ClientOptions options);
    [[nodiscard]] ClientOptions reader_options(const std::string& scene, ViewRoots view = {}) const;
    [[nodiscard]] bool unreachable(Errc code) const;

    GlobalOptions options_;
    std::optional<Client> client_;
    bool contact_failed_ = false;
    std::string new_scene_;
    std::string file_;
    std::size_t line_ = 0;
};

}  // namespace diorama::cli
