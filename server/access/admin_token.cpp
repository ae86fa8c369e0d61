#include "server/access/admin_token.hpp"

#include <spdlog/spdlog.h>

#include <fstream>

#include "protocol/support.hpp"
#include "server/store/files.hpp"

namespace diorama::server {
namespace {

namespace fs = std::filesystem;

Status write_secret(const fs::path& file, const std::string& text) {
    // Only an earlier token is replaced, so that a mistaken path destroys nothing.
    std::error_code ignored;
    if (fs::is_regular_file(fs::symlink_status(file, ignored))) {
        std::string old;
        std::getline(std::ifstream{file}, old);
        if (id_in(old) || fs::is_empty(file, ignored)) fs::remove(file, ignored);
    }
    return store::create_whole(file, [&](const fs::path& draft) -> Status {
        if (std::ofstream{draft} << text << std::endl) return {};  // NOLINT(performance-avoid-endl): to see a full disk
        return make_error(Errc::unavailable, "cannot write {}", quote(file.string()));
    });
}

}  // namespace

Status write_admin_token(Tokens& tokens, const fs::path& file) {
    // The file comes first: after a crash between the two, the next start is a first one again.
    const auto announce = [&](const Tokens::Created& created) { return write_secret(file, created.text); };
    if (const auto made = tokens.create({}, admin_token(), Tokens::Keeping::stored, announce); !made) {
        return make_error(made.error().code, "cannot make the admin token: {}; --admin-token-file says where it goes",
                          made.error().message);
    }
    spdlog::warn("wrote an admin token to {}; move it somewhere safe", quote(file.string()));
    return {};
}

Result<std::string> add_admin_token(store::Store& store) {
    Tokens tokens;
    DIORAMA_TRY(tokens.load(&store));
    DIORAMA_LET(created, tokens.create({}, admin_token()));
    return std::move(created.text);
}

}  // namespace diorama::server
