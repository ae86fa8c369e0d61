#include "server/main/store_commands.hpp"

#include <algorithm>

#include "protocol/support.hpp"
#include "server/access/admin_token.hpp"
#include "server/history/operations.hpp"

namespace diorama::server {
namespace {

Status check_folder(const std::string& folder) {
    if (folder.empty()) return invalid("--in-memory leaves no store to work on");
    return {};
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

Status run_backup(const std::string& folder, const std::string& file) {
    DIORAMA_TRY(check_folder(folder));
    DIORAMA_TRY(back_up(folder, file));
    fmt::print("backed up {} to {}\n", quote(folder), quote(file));
    return {};
}

Status run_restore(const std::string& folder, const std::string& file) {
    DIORAMA_TRY(check_folder(folder));
    DIORAMA_TRY(restore_backup(file, folder));
    fmt::print("restored {} into {}\n", quote(file), quote(folder));
    return {};
}

Status run_verify(const std::string& folder, const std::string& file) {
    if (file.empty()) DIORAMA_TRY(check_folder(folder));
    DIORAMA_LET(findings, verify(std::filesystem::path{file.empty() ? folder : file}));
    std::ranges::for_each(findings.scenes, print);
    if (!findings.assets) fmt::print("FAILED  {}\n", findings.assets.error().message);
    if (findings.assets && findings.asset_count > 0) fmt::print("ok      {} assets\n", findings.asset_count);
    if (!findings.structure) fmt::print("FAILED  {}\n", findings.structure.error().message);
    const auto whole = std::ranges::count_if(findings.scenes, [](const auto& scene) { return !!scene.outcome; });
    fmt::print("{} of {} scenes are whole\n", whole, findings.scenes.size());
    return findings.verdict();
}

Status run_admin_token(const std::string& folder) {
    DIORAMA_TRY(check_folder(folder));
    DIORAMA_LET(token, add_admin_token(folder));
    fmt::print("{}\n", token);
    return {};
}

}  // namespace diorama::server
