// The one place where JSON text is parsed. nlohmann's exceptions end here.
#pragma once

#include <diorama/result.hpp>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace diorama::protocol {

using Json = nlohmann::json;

/// Parses `value`, a part of `text`, which is where lines are counted. Its depth must have been checked.
/// Fails with `malformed`, or with `invalid_argument` for a number beyond a double.
Status parse_json(std::string_view value, std::string_view text, Json& parsed);

/// Checks a JSON value that a command holds as text. Fails with `invalid_argument` or `limit_exceeded`.
Status check_json(std::string_view text);

}  // namespace diorama::protocol
