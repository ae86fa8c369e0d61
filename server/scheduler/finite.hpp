// The scheduler cannot refuse a tick, so it tests each value before it writes it.
#pragma once

#include <cmath>

namespace diorama::server {

/// For a GLM vector or quaternion.
bool is_finite(const auto& value) {
    for (int component = 0; component < value.length(); ++component) {
        if (!std::isfinite(value[component])) return false;
    }
    return true;
}

}  // namespace diorama::server
