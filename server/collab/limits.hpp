// The bounds of what a scene remembers for its users. docs/limits.md explains each.
#pragma once

#include <diorama/limits.hpp>

namespace diorama::limits {

inline constexpr std::size_t tied_nodes = 10'000;
inline constexpr std::size_t roster_bytes = mebibyte;
inline constexpr std::size_t remembered_leavers = 4096;
inline constexpr std::size_t remembered_authors = 65'536;
inline constexpr std::size_t remembered_keys = 100'000;
inline constexpr std::size_t skipped_reports = 1000;
inline constexpr std::size_t skipped_value_bytes = 4 * kibibyte;

}  // namespace diorama::limits
