// The limits of relays and render workers. docs/limits.md explains each.
#pragma once

#include <chrono>

namespace diorama::limits {

/// How long a relay goes on serving a scene while it can reach no owner.
inline constexpr std::chrono::seconds relay_patience{15};

}  // namespace diorama::limits
