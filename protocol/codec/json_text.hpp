// Finds the parts of JSON text without parsing them, and without recursion. It knows only strings and brackets.
#pragma once

#include <diorama/json.hpp>
#include <diorama/result.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace diorama::protocol {

std::string_view without_byte_order_mark(std::string_view text);

/// Without a byte order mark, and without space at either end.
std::string_view trim_json(std::string_view text);

/// By its byte order mark, or by the zero byte of a first letter. PowerShell's `>` writes such files.
bool is_utf16(std::string_view text);

/// Fails with `limit_exceeded` if the value that `text` starts with nests deeper than limits::json_depth.
Status check_json_depth(std::string_view text);

/// The text of each command, within the limits on count and depth. One that never closes runs to the end of `text`.
Result<std::vector<std::string_view>> split_batch(std::string_view text, BatchSyntax syntax);

/// A `malformed` error that names the line and column where `part` starts in `text`.
Error malformed_at(std::string_view text, std::string_view part, std::string_view problem);

/// The error for a number too large for a double, with the path to it in `value`.
Error overflow_in(std::string_view value);

/// A user's key, or an index, as a step in a field's path.
std::string path_step(std::string_view key);
std::string path_step(std::size_t index);

}  // namespace diorama::protocol
