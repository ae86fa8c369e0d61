// The store as one SQLite file in a folder.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "server/store/store.hpp"

namespace diorama::server::store {

inline constexpr std::string_view file_name = "diorama.db";

class SqliteStore : public Store {
public:
    /// Makes the folder and the file if need be, and keeps other daemons out. Fails with `locked`, with `unsupported`
    /// for a newer format, or with `damaged`, and then leaves the file as it was.
    static Result<std::unique_ptr<SqliteStore>> open(const std::filesystem::path& folder);
    /// Opens a backup, or the file of a store that a daemon may be using. Commits fail.
    static Result<std::unique_ptr<SqliteStore>> open_to_read(const std::filesystem::path& file);
    /// Makes a new file such as a backup, which `fill` commits to. The file appears only once it is whole.
    static Status write_file(const std::filesystem::path& file, const std::function<Status(Store&)>& fill);

    /// Writes a copy, as of one moment, to a file that does not exist yet.
    virtual Status copy_to(const std::filesystem::path& file) = 0;
    /// Checks SQLite's own pages and indexes.
    virtual Status check_structure() = 0;
};

}  // namespace diorama::server::store
