#include "server/editor/editor_routes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "server/editor/editor_files.hpp"

namespace diorama::server {
namespace {

/// The page runs only the daemon's own files, and cannot turn a string into markup. It talks only to the daemon and to
/// the origins that the operator named, so no link can have it take its token elsewhere.
std::string content_security_policy(std::span<const std::string> allowed_origins) {
    std::string reachable = "'self'";
    for (const std::string_view origin : allowed_origins) {
        const bool is_web = origin.starts_with("http://") || origin.starts_with("https://");
        // A policy has no way to spell an IPv6 address.
        if (!is_web || origin.find('[') != std::string_view::npos) continue;
        reachable += fmt::format(" {} ws{}", origin, origin.substr(std::string_view{"http"}.size()));
    }
    return fmt::format(
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src {}; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
        "trusted-types 'none'",
        reachable);
}

struct FileKind {
    std::string_view extension;
    const char* content_type;
    /// The bundler puts a hash of the bytes in the name, so a browser may keep the file for ever.
    bool hashed;
};

FileKind kind_of(std::string_view name) {
    static constexpr std::array kinds{FileKind{".html", "text/html; charset=utf-8", false},
                                      FileKind{".js", "text/javascript; charset=utf-8", true},
                                      FileKind{".css", "text/css; charset=utf-8", true},
                                      FileKind{".svg", "image/svg+xml", true}, FileKind{".woff2", "font/woff2", true}};
    for (const FileKind& kind : kinds) {
        if (name.ends_with(kind.extension)) return kind;
    }
    return {"", "text/plain; charset=utf-8", false};
}

Status send_file(Call& call, std::string_view name, const std::string& policy) {
    const auto files = editor_files();
    const auto file = std::ranges::find(files, name, &EditorFile::name);
    if (file == files.end()) return make_error(Errc::not_found, "the editor has no file {}", quote(name));
    const FileKind kind = kind_of(name);
    call.reply(HttpResponse{.content_type = kind.content_type,
                            .body = std::string{file->bytes},
                            .headers = {{"Cache-Control", kind.hashed ? "max-age=31536000, immutable" : "no-cache"},
                                        {"Content-Security-Policy", policy},
                                        {"Cross-Origin-Resource-Policy", "same-origin"},
                                        {"Referrer-Policy", "same-origin"}}});
    return {};
}

}  // namespace

void add_editor_routes(Router& router, std::span<const std::string> allowed_origins) {
    const std::string policy = content_security_policy(allowed_origins);
    router.add({"GET", "/", need::nothing},
               [policy](const SharedCall& call) { return send_file(*call, "index.html", policy); });
    router.add({"GET", "/editor/{file}", need::nothing},
               [policy](const SharedCall& call) { return send_file(*call, call->value("file").value_or(""), policy); });
}

}  // namespace diorama::server
