// The subcommands that work on a store and serve nothing. Each prints what it did on stdout.
#pragma once

#include <diorama/result.hpp>
#include <string>

namespace diorama::server {

Status run_backup(const std::string& folder, const std::string& file);
Status run_restore(const std::string& folder, const std::string& file);
/// Checks the backup `file`, or the folder's store if that is empty. Prints a line for each scene.
Status run_verify(const std::string& folder, const std::string& file);
Status run_admin_token(const std::string& folder);

}  // namespace diorama::server
