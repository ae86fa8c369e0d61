// What bounds the work of an import and of an export, beyond their sizes. docs/limits.md explains each.
#pragma once

#include <cstddef>

namespace diorama::limits {

inline constexpr std::size_t model_pixels = std::size_t{1} << 32U;
inline constexpr std::size_t export_samples = 1'000'000'000;

}  // namespace diorama::limits
