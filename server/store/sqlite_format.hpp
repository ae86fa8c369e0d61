// The tables of a store's file, and the marks that tell it from other files.
#pragma once

#include "server/store/sqlite.hpp"

namespace diorama::server::store {

Status create_store_file(const std::filesystem::path& file);

/// Reads the marks without SQLite, which would write beside the file and might write to it.
/// No connection to the file may be open in this process: closing any descriptor of a file drops its POSIX locks.
Status check_header(const std::filesystem::path& file);

/// Reads the marks as of the last commit, and checks that the tables are there.
Status check_format(sqlite::Connection& connection);

}  // namespace diorama::server::store
