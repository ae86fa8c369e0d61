// How an operator comes by the first token.
#pragma once

#include <filesystem>

#include "server/access/tokens.hpp"

namespace diorama::server {

/// Makes an admin token for all scenes, and writes it to `file`, which it replaces and which only its owner can read.
Status write_admin_token(Tokens& tokens, const std::filesystem::path& file);

/// Adds an admin token for all scenes to the store, and returns it.
Result<std::string> add_admin_token(store::Store& store);

}  // namespace diorama::server
