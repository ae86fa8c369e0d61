// Scratch files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace diorama::testing {

/// A new, empty folder that is removed with all that it holds.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// The path of `name` inside the folder.
    [[nodiscard]] std::string file(std::string_view name) const { return path_ / name; }
    /// Writes a file inside the folder, and returns its path.
    std::string write(std::string_view name, std::string_view content);

private:
    std::filesystem::path path_;
};

}  // namespace diorama::testing
