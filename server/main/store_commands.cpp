#include "server/main/store_commands.hpp"

#include <algorithm>

#include "protocol/support.hpp"
#include "server/access/admin_token.hpp"
#include "server/history/copy.hpp"
#include "server/history/move.hpp"
#include "server/main/held_store.hpp"
#include "server/postgres/postgres_store.hpp"

namespace diorama::server {
namespace {

Status check_arguments(const ServerOptions& options, const std::string& file) {
    if (looks_like_url(file)) return invalid("FILE is a backup; a database's URL goes in --store");
    if (!options.store.empty() && !postgres::is_url(options.store)) return invalid("--store takes a postgresql:// URL");
    if (options.store.empty() && options.data.empty()) return invalid("--in-memory leaves no store to work on");
    return {};
}

/// A database's URL may hold a password.
std::string store_name(const ServerOptions& options) {
    return options.store.empty() ? quote(options.data) : "the database";
}

Result<Findings> examine(const ServerOptions& options, const std::string& file) {
    if (!file.empty()) return verify(std::filesystem::path{file});
    if (options.store.empty()) return verify(std::filesystem::path{options.data});
    DIORAMA_LET(database, postgres::open_store(options.store, {.create = false}));
    return verify(*database);
}

Status back_up_database(const std::string& url, const std::string& file) {
    DIORAMA_LET(database, postgres::open_store(url, {.create = false}));
    return back_up(*database, file);
}

Status restore_database(const std::string& file, const std::string& url) {
    DIORAMA_LET(backup, open_backup(file));
    DIORAMA_LET(held, HeldStore::open(url, IfMissing::create));
    return copy_store(*backup, held->store());
}

void print(const SceneFinding& scene) {
    if (scene.outcome) {
        fmt::print("ok      {}: revision {}, {} nodes, {} records\n", quote(scene.name), raw(scene.revision),
                   scene.nodes, scene.records);
    } else {
        fmt::print("FAILED  {}\n", scene.outcome.error().message);
    }
}

}  // namespace

Status run_backup(const ServerOptions& options, const std::string& file) {
    DIORAMA_TRY(check_arguments(options, file));
    DIORAMA_TRY(options.store.empty() ? back_up(options.data, file) : back_up_database(options.store, file));
    fmt::print("backed up {} to {}\n", store_name(options), quote(file));
    return {};
}

Status run_restore(const ServerOptions& options, const std::string& file) {
    DIORAMA_TRY(check_arguments(options, file));
    DIORAMA_TRY(options.store.empty() ? restore_backup(file, options.data) : restore_database(file, options.store));
    fmt::print("restored {} into {}\n", quote(file), store_name(options));
    return {};
}

Status run_verify(const ServerOptions& options, const std::string& file) {
    DIORAMA_TRY(check_arguments(options, file));
    DIORAMA_LET(findings, examine(options, file));
    std::ranges::for_each(findings.scenes, print);
    if (!findings.assets) fmt::print("FAILED  {}\n", findings.assets.error().message);
    if (findings.assets && findings.asset_count > 0) fmt::print("ok      {} assets\n", findings.asset_count);
    if (!findings.structure) fmt::print("FAILED  {}\n", findings.structure.error().message);
    const auto whole = std::ranges::count_if(findings.scenes, [](const auto& scene) { return !!scene.outcome; });
    fmt::print("{} of {} scenes are whole\n", whole, findings.scenes.size());
    return findings.verdict();
}

Status run_admin_token(const ServerOptions& options) {
    DIORAMA_TRY(check_arguments(options, {}));
    DIORAMA_LET(held, HeldStore::open(options.store.empty() ? options.data : options.store, IfMissing::fail));
    DIORAMA_LET(token, add_admin_token(held->store()));
    fmt::print("{}\n", token);
    return {};
}

Status run_move(const std::string& scene, const std::string& from, const std::string& to) {
    if (from.empty() || to.empty()) return invalid("--from and --to must each be a folder or a postgresql:// URL");
    std::error_code ignored;
    if (std::filesystem::equivalent(from, to, ignored)) return invalid("the two stores are the same one");
    DIORAMA_LET(source, HeldStore::open(from, IfMissing::fail));
    DIORAMA_TRY(find_scene(source->store(), scene));  // Before a new store is made for nothing.
    DIORAMA_LET(target, HeldStore::open(to, IfMissing::create));
    DIORAMA_LET(moved, move_scene(source->store(), target->store(), scene));
    fmt::print("moved {}: revision {}, {} nodes, {} records, {} assets, {} tokens\n", quote(scene),
               raw(moved.scene.revision), moved.scene.nodes, moved.scene.records, moved.assets, moved.tokens);
    return {};
}

}  // namespace diorama::server
