#include "server/main/store_commands.hpp"

#include <algorithm>

#include "protocol/support.hpp"
#include "server/access/admin_token.hpp"
#include "server/history/move.hpp"
#include "server/main/held_store.hpp"
#include "server/postgres/postgres_store.hpp"

namespace diorama::server {
namespace {

Status check_place(const std::string& place) {
    if (place.empty()) return invalid("--in-memory leaves no store to work on");
    return {};
}

Status check_folder(const std::string& place) {
    if (!looks_like_url(place)) return check_place(place);
    return Error{Errc::unsupported,
                 "a store in PostgreSQL is backed up and restored by PostgreSQL's own tools: use pg_dump "
                 "--schema=diorama and pg_restore, or archive its log"};
}

Result<Findings> verify_place(const std::string& place) {
    DIORAMA_TRY(check_place(place));
    if (!looks_like_url(place)) return verify(std::filesystem::path{place});
    DIORAMA_LET(database, postgres::open_store(place, {.create = false}));
    return verify(*database);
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

Status run_backup(const std::string& place, const std::string& file) {
    DIORAMA_TRY(check_folder(place));
    DIORAMA_TRY(back_up(place, file));
    fmt::print("backed up {} to {}\n", quote(place), quote(file));
    return {};
}

Status run_restore(const std::string& place, const std::string& file) {
    DIORAMA_TRY(check_folder(place));
    DIORAMA_TRY(restore_backup(file, place));
    fmt::print("restored {} into {}\n", quote(file), quote(place));
    return {};
}

Status run_verify(const std::string& place, const std::string& file) {
    DIORAMA_LET(findings, verify_place(file.empty() ? place : file));
    std::ranges::for_each(findings.scenes, print);
    if (!findings.assets) fmt::print("FAILED  {}\n", findings.assets.error().message);
    if (findings.assets && findings.asset_count > 0) fmt::print("ok      {} assets\n", findings.asset_count);
    if (!findings.structure) fmt::print("FAILED  {}\n", findings.structure.error().message);
    const auto whole = std::ranges::count_if(findings.scenes, [](const auto& scene) { return !!scene.outcome; });
    fmt::print("{} of {} scenes are whole\n", whole, findings.scenes.size());
    return findings.verdict();
}

Status run_admin_token(const std::string& place) {
    DIORAMA_TRY(check_place(place));
    DIORAMA_LET(held, HeldStore::open(place, IfMissing::fail));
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
