#include "server/store/sqlite_format.hpp"

#include <array>
#include <cerrno>
#include <fstream>

namespace diorama::server::store {
namespace {

constexpr std::uint32_t application_id = 0x44494F52;  // "DIOR"

// Tables of parts keep their rowid because SQLite stores large rows badly without one.
constexpr const char* tables = R"(
CREATE TABLE scenes (
  uid INTEGER PRIMARY KEY, name TEXT NOT NULL, live INTEGER NOT NULL, info BLOB NOT NULL,
  head INTEGER NOT NULL DEFAULT 0);
CREATE UNIQUE INDEX live_names ON scenes (name) WHERE live;
CREATE TABLE entries (
  scene INTEGER NOT NULL, series INTEGER NOT NULL, position INTEGER NOT NULL, revision INTEGER NOT NULL,
  time_us INTEGER NOT NULL, kind INTEGER NOT NULL, parts INTEGER NOT NULL, bytes INTEGER NOT NULL,
  journal_bytes INTEGER NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY (scene, series, position)) WITHOUT ROWID;
CREATE TABLE parts (
  scene INTEGER NOT NULL, series INTEGER NOT NULL, position INTEGER NOT NULL, part INTEGER NOT NULL,
  blob BLOB NOT NULL,
  PRIMARY KEY (scene, series, position, part));
CREATE TABLE versions (
  scene INTEGER NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL, revision INTEGER NOT NULL,
  time_us INTEGER NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY (scene, name)) WITHOUT ROWID;
CREATE TABLE assets (
  id TEXT PRIMARY KEY, kind INTEGER NOT NULL, bytes INTEGER NOT NULL, count INTEGER NOT NULL,
  refers_to TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE asset_parts (
  asset TEXT NOT NULL, part INTEGER NOT NULL, blob BLOB NOT NULL,
  PRIMARY KEY (asset, part));
CREATE TABLE mentions (
  scene INTEGER NOT NULL, series INTEGER NOT NULL, position INTEGER NOT NULL, asset TEXT NOT NULL,
  attached INTEGER NOT NULL,
  PRIMARY KEY (scene, series, position, asset, attached)) WITHOUT ROWID;
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY, digest BLOB NOT NULL, user TEXT NOT NULL, role INTEGER NOT NULL, scene INTEGER NOT NULL,
  subtree INTEGER NOT NULL, time_us INTEGER NOT NULL, issuer INTEGER NOT NULL);
CREATE INDEX tokens_by_scene ON tokens (scene);
CREATE TABLE holdings (token INTEGER NOT NULL, asset TEXT NOT NULL, PRIMARY KEY (token, asset)) WITHOUT ROWID;
CREATE INDEX holdings_by_asset ON holdings (asset);
)";

/// Add one whenever an older release could misread what a newer one writes, and never change one that is released.
constexpr std::array all_steps{tables};

Error foreign() { return {Errc::damaged, "it is not a Diorama store"}; }

Status check_marks(std::uint32_t application, std::uint32_t version) {
    if (application != application_id || version == 0) return foreign();
    if (version <= all_steps.size()) return {};
    return make_error(Errc::unsupported,
                      "it has format {}, from a newer release, and this release reads up to format {}", version,
                      all_steps.size());
}

std::uint32_t big_endian(std::string_view bytes) {
    std::uint32_t value = 0;
    for (const char byte : bytes) value = (value << 8U) | static_cast<std::uint8_t>(byte);
    return value;
}

}  // namespace

std::span<const char* const> format_steps() { return all_steps; }

Status upgrade(sqlite::Connection& connection, std::span<const char* const> steps) {
    DIORAMA_LET(found, connection.values<std::uint32_t>("PRAGMA user_version"));
    if (found.at(0) >= steps.size()) return {};
    std::string script = "BEGIN IMMEDIATE;";
    for (const char* step : steps.subspan(found[0])) script += fmt::format("{};", step);
    auto status = connection.script(fmt::format("{} PRAGMA user_version = {}; COMMIT", script, steps.size()));
    if (!status) connection.roll_back();
    return status;
}

Result<std::unique_ptr<sqlite::Connection>> start_draft(const std::filesystem::path& draft) {
    DIORAMA_LET(connection, sqlite::Connection::open(draft, sqlite::Connection::Mode::create));
    // Each page of a record costs several system calls, so they are four times the usual size.
    DIORAMA_TRY(connection->script(fmt::format(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA application_id = {}",
        application_id)));
    DIORAMA_TRY(upgrade(*connection));
    return std::move(connection);
}

Status check_header(const std::filesystem::path& file) {
    // The places are those of sqlite.org/fileformat.html.
    constexpr std::size_t user_version_at = 60;
    constexpr std::size_t application_id_at = 68;
    std::array<char, 100> bytes{};
    std::ifstream stream{file, std::ios::binary};
    if (!stream) return Error{Errc::unavailable, std::generic_category().message(errno)};
    if (!stream.read(bytes.data(), bytes.size())) return Error{Errc::damaged, "it is too short to be a Diorama store"};
    const std::string_view header{bytes.data(), bytes.size()};
    if (!header.starts_with("SQLite format 3")) return foreign();
    return check_marks(big_endian(header.substr(application_id_at, 4)), big_endian(header.substr(user_version_at, 4)));
}

Status check_format(sqlite::Connection& connection) {
    DIORAMA_LET(application, connection.values<std::uint32_t>("PRAGMA application_id"));
    DIORAMA_LET(version, connection.values<std::uint32_t>("PRAGMA user_version"));
    DIORAMA_TRY(check_marks(application.at(0), version.at(0)));
    // It reads no row of these, because damage to one scene must not keep the others from opening.
    DIORAMA_TRY(connection.run(
        "SELECT 1 FROM entries, parts, versions, assets, asset_parts, mentions, tokens, holdings WHERE 0"));
    return connection.run("SELECT sum(length(info)) FROM scenes");
}

}  // namespace diorama::server::store
