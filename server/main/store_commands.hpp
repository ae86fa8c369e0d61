// The subcommands that work on a store and serve nothing. Each prints what it did on stdout.
#pragma once

#include <diorama/server.hpp>
#include <string>

namespace diorama::server {

// These four work on the store that a daemon with the same options would use.

Status run_backup(const ServerOptions& options, const std::string& file);
Status run_restore(const ServerOptions& options, const std::string& file);
/// Checks the backup `file`, or the store if that is empty. Prints a line for each scene.
Status run_verify(const ServerOptions& options, const std::string& file);
Status run_admin_token(const ServerOptions& options);

/// `from` and `to` are each a folder, or a postgresql:// URL.
Status run_move(const std::string& scene, const std::string& from, const std::string& to);

}  // namespace diorama::server
