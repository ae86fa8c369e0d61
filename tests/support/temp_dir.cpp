#include "tests/support/temp_dir.hpp"

#include <cstdlib>
#include <fstream>

namespace diorama::testing {

TempDir::TempDir() {
    std::string pattern = std::filesystem::temp_directory_path() / "diorama-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw std::system_error{errno, std::generic_category(), "mkdtemp"};
    path_ = pattern;
}

TempDir::~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(std::string_view name, std::string_view content) {
    auto path = file(name);
    std::ofstream out{path, std::ios::binary};
    if (!(out << content << std::flush)) throw std::runtime_error{"cannot write " + path};
    return path;
}

}  // namespace diorama::testing
