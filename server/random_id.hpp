#pragma once

#include <cstdint>
#include <random>

namespace diorama::server {

/// Above 0 and below 2^53, so that every language holds it exactly.
inline std::uint64_t random_id() {
    std::random_device entropy;
    return std::uniform_int_distribution<std::uint64_t>{1, (std::uint64_t{1} << 53U) - 1}(entropy);
}

}  // namespace diorama::server
