// The store that tests/fixtures/make-store wrote. It stands for those that users have, so every release must open it.
#pragma once

#include <filesystem>

#include "tests/integration/store/scenes.hpp"

namespace diorama::testing {

inline std::filesystem::path kept_store() { return DIORAMA_SOURCE_DIR "/tests/fixtures/store-1"; }

std::string read_file(const std::filesystem::path& path);

/// Verifies the store that `place` names, such as {"--data", DIR}, and has a daemon serve all that the kept one held.
/// It lets time pass in the scenes.
void expect_kept_store(const Arguments& place);

}  // namespace diorama::testing
