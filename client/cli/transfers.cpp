#include "client/cli/transfers.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <diorama/limits.hpp>
#include <filesystem>
#include <system_error>

#include "client/cpp/recording_file.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

/// False with errno set.
bool write_and_close(int file, std::span<const std::uint8_t> bytes) {
    if (file < 0) return false;
    while (!bytes.empty()) {
        const auto written = ::write(file, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) break;
        bytes = bytes.subspan(std::max<ssize_t>(written, 0));
    }
    // A pipe or a device cannot be synced.
    const bool whole = bytes.empty() && (fsync(file) == 0 || errno == EINVAL);
    return close(file) == 0 && whole;
}

}  // namespace

Result<Bytes> read_whole_file(const std::string& path, std::size_t bytes_max, std::string_view what) {
    const client::File opened{path == "-" ? nullptr : std::fopen(path.c_str(), "rb")};
    auto* const file = path == "-" ? stdin : opened.get();
    Bytes bytes;
    while (file != nullptr && std::feof(file) == 0 && std::ferror(file) == 0) {
        const std::size_t before = bytes.size();
        bytes.resize(before + limits::mebibyte);
        bytes.resize(before + std::fread(&bytes[before], 1, limits::mebibyte, file));
        DIORAMA_TRY(check_limit(bytes.size(), bytes_max, fmt::format("bytes in {}", what)));
    }
    if (file != nullptr && std::ferror(file) == 0) return bytes;
    return make_error(Errc::not_found, "cannot read {}: {}", quote(path), std::generic_category().message(errno));
}

Status write_whole_file(const std::string& path, std::span<const std::uint8_t> bytes) {
    namespace fs = std::filesystem;
    const auto failure = [&] {
        return make_error(Errc::unavailable, "cannot write {}: {}", quote(path),
                          std::generic_category().message(errno));
    };
    if (path == "-") return write_and_close(dup(STDOUT_FILENO), bytes) ? Status{} : failure();
    std::error_code missing;
    if (fs::is_other(path, missing)) return write_and_close(open(path.c_str(), O_WRONLY), bytes) ? Status{} : failure();

    // Through a link, it is the target that is replaced.
    const fs::path target = fs::is_regular_file(path, missing) ? fs::canonical(path, missing) : fs::path{path};
    const fs::path draft = target.parent_path() / fmt::format(".diorama-{}.part", getpid());
    const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (write_and_close(file, bytes) && std::rename(draft.c_str(), target.c_str()) == 0) return {};
    Error error = failure();
    fs::remove(draft, missing);
    return error;
}

std::string lower_case_extension(const std::string& path) {
    auto extension = std::filesystem::path{path}.extension().string();
    std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return extension;
}

TransferProgress note_progress(const Context& context, std::string activity) {
    return [&context, activity = std::move(activity), noted = std::uint64_t{0}](std::uint64_t done,
                                                                                std::uint64_t total) mutable {
        if (total <= limits::asset_chunk_bytes || 10 * done / total <= noted) return;
        noted = 10 * done / total;
        context.note(fmt::format("{}: {} of {} MiB", activity, done / limits::mebibyte, total / limits::mebibyte));
    };
}

}  // namespace diorama::cli
