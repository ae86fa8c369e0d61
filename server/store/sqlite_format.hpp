// The tables of a store's file, and the marks that tell it from other files.
#pragma once

#include <span>

#include "server/store/sqlite.hpp"

namespace diorama::server::store {

/// The script at index N turns format N into the next, and an empty file has format 0.
std::span<const char* const> format_steps();

/// Takes the steps that the file has yet to take, all or none.
Status upgrade(sqlite::Connection& connection, std::span<const char* const> steps = format_steps());

/// Makes a store of an empty file. Nothing is synced, so the file must be thrown away after any failure.
Result<std::unique_ptr<sqlite::Connection>> start_draft(const std::filesystem::path& draft);

/// Reads the marks without SQLite, which would write beside the file and might write to it.
/// No connection to the file may be open in this process: closing any descriptor of a file drops its POSIX locks.
Status check_header(const std::filesystem::path& file);

/// Reads the marks as of the last commit, and checks that the tables are there.
Status check_format(sqlite::Connection& connection);

}  // namespace diorama::server::store
