// A daemon that needs tokens, with a scene whose secrets lie outside one subtree.
#pragma once

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/daemon.hpp"
#include "tests/support/raw_peer.hpp"

namespace diorama::testing {

using Json = nlohmann::json;

inline const std::string lab = "/v1/scenes/lab";
/// Every name, tag and text outside /hall/stand has this in it.
inline constexpr const char* planted = "SECRET";

std::string read_file(const std::string& path);
/// The first line.
std::string read_token(const std::string& path);
/// As it stands in the token's text.
std::string id_of(const std::string& token);
/// Reads until the connection ends, and gives the reason that the server sent.
Error last_word(RawPeer& peer);

/// The scene "lab" is a red box at /hall/stand/vase, seen by /hall/stand/eye, among things that are not the stand's:
///
///     /hall/stand/{vase, eye}    /hall/SECRET-screen    /SECRET-lamp    /vault/vase
struct Keep {
    explicit Keep(Arguments flags = {"--no-render"});

    /// Creates the scene, with its nodes.
    void furnish();

    // NOLINTBEGIN(modernize-use-nodiscard): often called for the effect alone
    HttpAnswer ask(const std::string& token, std::string_view method, std::string_view target,
                   std::string_view body = {}) const;
    /// These require success.
    Json must(const std::string& token, std::string_view method, std::string_view target,
              std::string_view body = {}) const;
    Json apply(const std::string& token, std::string_view commands) const {
        return must(token, "POST", lab + "/commands", commands);
    }
    // NOLINTEND(modernize-use-nodiscard)

    /// An empty scene is all of them.
    [[nodiscard]] std::string mint(const std::string& user, const std::string& role, const std::string& scene = "lab",
                                   const std::string& subtree = {}) const;
    [[nodiscard]] RawPeer join(const std::string& token, const std::string& scene = "lab",
                               Transport transport = Transport::tcp) const;
    [[nodiscard]] std::uint64_t node_id(const std::string& name) const;
    /// Of the nodes that the token sees.
    [[nodiscard]] std::vector<std::string> names(const std::string& token) const;

    Daemon daemon;
    std::string admin;
};

}  // namespace diorama::testing
