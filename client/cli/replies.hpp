// The server's JSON, made readable. nlohmann stays behind this header.
#pragma once

#include <string_view>

namespace diorama::cli {

/// Each prints a reply as lines of text. One that is not as expected is printed as it came.
using PrintReply = void (*)(std::string_view json);

/// One line for each member of an object.
void print_members(std::string_view json);
void print_revision(std::string_view json);
void print_history(std::string_view json);
void print_versions(std::string_view json);
void print_diff(std::string_view json);

}  // namespace diorama::cli
