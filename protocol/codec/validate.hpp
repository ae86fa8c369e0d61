// The checks that hold for every field of every command, whichever spelling it came in.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/result.hpp>
#include <string>
#include <string_view>

namespace diorama::protocol {

/// Checks that the op is known, numbers are finite, text is UTF-8, enums are in range, and JSON text is empty or
/// parses. Fails with `invalid_argument` and the field at fault, or with `limit_exceeded` for nesting.
Status validate(const Command& command);

/// The one spelling of a JSON value that is stored and sent: compact, with sorted keys.
Result<std::string> canonical_json(std::string_view text);

}  // namespace diorama::protocol
