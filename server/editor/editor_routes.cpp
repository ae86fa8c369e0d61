#include "server/editor/editor_routes.hpp"

#include <algorithm>
#include <array>

#include "server/editor/editor_files.hpp"

namespace diorama::server {
namespace {

/// The page runs only the daemon's own files, talks only to the daemon, and cannot turn a string into markup.
constexpr const char* content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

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

Status send_file(Call& call, std::string_view name) {
    const auto files = editor_files();
    const auto file = std::ranges::find(files, name, &EditorFile::name);
    if (file == files.end()) return make_error(Errc::not_found, "the editor has no file {}", quote(name));
    const FileKind kind = kind_of(name);
    call.reply(HttpResponse{.content_type = kind.content_type,
                            .body = std::string{file->bytes},
                            .headers = {{"Cache-Control", kind.hashed ? "max-age=31536000, immutable" : "no-cache"},
                                        {"Content-Security-Policy", content_security_policy},
                                        {"Cross-Origin-Resource-Policy", "same-origin"},
                                        {"Referrer-Policy", "same-origin"}}});
    return {};
}

}  // namespace

void add_editor_routes(Router& router) {
    router.add({"GET", "/", need::nothing}, [](const SharedCall& call) { return send_file(*call, "index.html"); });
    router.add({"GET", "/editor/{file}", need::nothing},
               [](const SharedCall& call) { return send_file(*call, call->value("file").value_or("")); });
}

}  // namespace diorama::server
