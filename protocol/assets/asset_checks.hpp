// What makes an asset safe to use. These fail with `invalid_argument`, naming the field, or with `limit_exceeded`.
#pragma once

#include <diorama/assets.hpp>

namespace diorama::protocol {

inline constexpr float point_size_max = 256;

Status check_asset(const Geometry& geometry);
Status check_asset(const Surface& surface);
Status check_asset(const Matrices& matrices);

}  // namespace diorama::protocol
