#include "server/access/secrets.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>
#include <charconv>

#include "protocol/support.hpp"
#include "server/random_id.hpp"

namespace diorama::server {
namespace {

constexpr std::string_view token_prefix = "dio_";
constexpr std::size_t secret_bytes = 32;

}  // namespace

Result<Secret> draw_secret() {
    std::array<std::uint8_t, secret_bytes> bytes{};
    if (RAND_priv_bytes(bytes.data(), bytes.size()) != 1) {
        return Error{Errc::unavailable, "the system gave no random numbers to make a token of"};
    }
    const TokenId id{random_id()};
    return Secret{id, fmt::format("{}{}_{:02x}", token_prefix, raw(id), fmt::join(bytes, ""))};
}

std::optional<TokenId> id_in(std::string_view text) {
    if (!text.starts_with(token_prefix)) return std::nullopt;
    text.remove_prefix(token_prefix.size());
    std::uint64_t id = 0;
    if (std::from_chars(text.begin(), text.end(), id).ec != std::errc{}) return std::nullopt;
    return TokenId{id};
}

Digest digest_of(std::string_view text, const Token& token) {
    // The secret is too long to guess, so a slow or salted hash would add nothing.
    const auto whole = fmt::format("{} {} {} {} {} {}", unsigned{raw(token.role)}, raw(token.scene_uid),
                                   raw(token.subtree), token.user.size(), token.user, text);
    Digest digest(SHA256_DIGEST_LENGTH);
    DIORAMA_ASSERT(SHA256(reinterpret_cast<const std::uint8_t*>(whole.data()), whole.size(), digest.data()) != nullptr);
    return digest;
}

bool same_digest(const Digest& left, const Digest& right) {
    return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace diorama::server
