/// JSON is a second spelling of the same commands and replies.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/result.hpp>
#include <diorama/scene_info.hpp>
#include <string>
#include <string_view>

namespace diorama {

enum class BatchSyntax : std::uint8_t {
    array,           ///< One JSON array of commands.
    array_or_lines,  ///< That, or commands one after another, as in JSON Lines.
};

/// Reads a batch. A byte order mark, CRLF and blank lines are accepted.
/// Fails with `malformed`, or with `invalid_argument` and the command and field at fault.
Result<Batch> parse_batch(std::string_view text, BatchSyntax syntax = BatchSyntax::array_or_lines);

/// The line of `text`, from 1, that holds the command and field that `error` names. 0 if it names no command.
std::size_t line_of(const Error& error, std::string_view text);

std::string to_json(const Command& command);
std::string to_json(const Receipt& receipt);
std::string to_json(const Error& error);
std::string to_json(const Event& event);
std::string to_json(const SceneInfo& scene);

/// `text` as a JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace diorama
