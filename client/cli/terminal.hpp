// Standard output, standard error and Ctrl-C.
#pragma once

#include <diorama/result.hpp>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace diorama::cli {

/// Spells as \uXXXX each character that could steer a terminal, or reorder a line. JSON keeps its meaning.
std::string printable(std::string_view text);

/// Each writes one line. Text for people is always made printable, and JSON only on a terminal.
void print_text(std::string_view line);
void print_json(std::string_view json);
void print_note(std::string_view line);

/// Fails if any output so far could not be written.
Status flush_output();

/// From now on, the first SIGINT or SIGTERM only makes was_interrupted() true.
void catch_interrupts();
bool was_interrupted();

/// Announces `note`, then waits for SIGINT, SIGTERM, the end of `seconds`, or a failure of `health`.
Status run_until_interrupted(std::string_view note, std::optional<double> seconds,
                             const std::function<Status()>& health);

}  // namespace diorama::cli
