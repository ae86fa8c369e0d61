// Who is asking, and what they may do.
#pragma once

#include <diorama/collab.hpp>

namespace diorama::server {

/// A token's public number. It is no secret, and is never given to another token.
enum class TokenId : std::uint64_t {};

/// The defaults are those of a daemon with no tokens, and of the program that embeds it.
struct Rights {
    TokenId token{};
    Role role = Role::admin;
    /// Nothing outside it may be read or changed, but for the transforms of its ancestors, which may be read.
    NodeId subtree = root_id;

    [[nodiscard]] bool confined() const { return subtree != root_id; }
    bool operator==(const Rights&) const = default;
};

}  // namespace diorama::server
