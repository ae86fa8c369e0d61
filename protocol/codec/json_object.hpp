// The bodies of HTTP requests that are one JSON object. An empty body gives the defaults.
#pragma once

#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <string_view>

#include "protocol/messages.hpp"

namespace diorama::protocol {

/// {"clock", "tick_rate", "in_memory"}. Checks types, and leaves ranges to the caller.
Result<SceneSettings> parse_settings(std::string_view text);

/// {"dt", "ticks"}. Checks types, and leaves ranges to the caller.
Result<Step> parse_step(std::string_view text);

}  // namespace diorama::protocol
