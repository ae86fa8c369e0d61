// The text of a token, which is dio_ID_SECRET, and what is kept in its place.
#pragma once

#include <optional>
#include <vector>

#include "server/access/caller.hpp"

namespace diorama::server {

using Digest = std::vector<std::uint8_t>;

struct Secret {
    TokenId id{};
    std::string text{};
};

Result<Secret> draw_secret();
/// Nothing if the text is not shaped like a token.
std::optional<TokenId> id_in(std::string_view text);

/// It covers the token's rights too, so a stored row that is damaged opens nothing.
Digest digest_of(std::string_view text, const Token& token);
/// Its time does not depend on where they differ.
bool same_digest(const Digest& left, const Digest& right);

}  // namespace diorama::server
