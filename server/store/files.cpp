#include "server/store/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "protocol/support.hpp"

namespace diorama::server::store {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

Error cannot(std::string_view verb, const fs::path& path, std::error_code cause) {
    return make_error(Errc::unavailable, "cannot {} {}: {}", verb, quote(path.string()), cause.message());
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

Status sync(const fs::path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return cannot("open", path, last_error());
    const auto cause = ::fsync(descriptor) == 0 ? std::error_code{} : last_error();
    ::close(descriptor);
    if (cause) return cannot("sync", path, cause);
    return {};
}

/// A new folder lasts through a power cut only once its parent has been synced.
Status make_folders(const fs::path& folder) {
    fs::path reached;
    for (const auto& name : folder) {
        reached /= name;
        std::error_code cause;
        if (fs::is_directory(reached, cause)) continue;
        fs::create_directory(reached, cause);
        if (cause) return cannot("make the folder", reached, cause);
        DIORAMA_TRY(sync(folder_of(reached)));
    }
    return {};
}

Status publish(const fs::path& draft, const fs::path& file) {
    DIORAMA_TRY(sync(draft));
    std::error_code cause;
    fs::rename(draft, file, cause);
    if (cause) return cannot("create", file, cause);
    return sync(folder_of(file));
}

}  // namespace

Result<FolderLock> FolderLock::take(const fs::path& folder) {
    DIORAMA_TRY(make_folders(folder));
    FolderLock lock;
    lock.descriptor_ = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock.descriptor_ < 0) return cannot("open the folder", folder, last_error());
    if (::flock(lock.descriptor_, LOCK_EX | LOCK_NB) == 0) return lock;
    if (errno != EWOULDBLOCK) return cannot("lock the folder", folder, last_error());
    return make_error(Errc::locked, "another daemon is using the folder {}", quote(folder.string()));
}

FolderLock::~FolderLock() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

bool is_taken(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
}

Status create_whole(const fs::path& file, const std::function<Status(const fs::path&)>& fill) {
    if (is_taken(file)) return make_error(Errc::conflict, "{} already exists", quote(file.string()));
    std::string draft = file.string() + ".partial-XXXXXX";
    const int descriptor = ::mkostemp(draft.data(), O_CLOEXEC);
    if (descriptor < 0) return cannot("create", file, last_error());
    ::close(descriptor);

    auto status = fill(draft);
    if (status) status = publish(draft, file);
    if (!status) ::unlink(draft.c_str());
    return status;
}

}  // namespace diorama::server::store
