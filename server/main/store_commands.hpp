// The subcommands that work on a store and serve nothing. Each prints what it did on stdout.
#pragma once

#include <diorama/result.hpp>
#include <string>

namespace diorama::server {

// `place` is a folder, or a postgresql:// URL.

Status run_backup(const std::string& place, const std::string& file);
Status run_restore(const std::string& place, const std::string& file);
/// Checks the backup `file`, or the store if that is empty. Prints a line for each scene.
Status run_verify(const std::string& place, const std::string& file);
Status run_admin_token(const std::string& place);
Status run_move(const std::string& scene, const std::string& from, const std::string& to);

}  // namespace diorama::server
