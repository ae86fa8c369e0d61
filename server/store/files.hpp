// What the store does to files and folders itself.
#pragma once

#include <diorama/result.hpp>
#include <filesystem>
#include <functional>
#include <utility>

namespace diorama::server::store {

/// Keeps other daemons out of a folder, until it is destroyed or its process dies.
class FolderLock {
public:
    /// Makes the folder if need be. Fails with `locked` if someone has it.
    static Result<FolderLock> take(const std::filesystem::path& folder);

    FolderLock() = default;
    FolderLock(FolderLock&& other) noexcept : descriptor_{std::exchange(other.descriptor_, -1)} {}
    FolderLock& operator=(FolderLock&&) = delete;
    ~FolderLock();

private:
    int descriptor_ = -1;
};

/// True also for a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);

/// Has `fill` write an empty file beside `file`, then syncs and renames it, so that `file` is whole or missing.
/// Fails with `conflict` if `file` exists.
Status create_whole(const std::filesystem::path& file, const std::function<Status(const std::filesystem::path&)>& fill);

}  // namespace diorama::server::store
