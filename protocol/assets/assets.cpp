#include <openssl/sha.h>

#include <algorithm>
#include <diorama/assets.hpp>
#include <diorama/limits.hpp>

#include "protocol/assets/asset_checks.hpp"
#include "protocol/codec/asset_descriptions.hpp"
#include "protocol/codec/flat.hpp"
#include "protocol/support.hpp"

namespace diorama {
namespace {

constexpr const char* geometry_identifier = "DGEO";
constexpr const char* surface_identifier = "DSUR";
constexpr const char* matrices_identifier = "DMAT";
/// After the size prefix and the root's offset.
constexpr std::size_t identifier_at = 8;

constexpr std::string_view hex_digits = "0123456789abcdef";

Status check_size(std::size_t bytes) { return check_limit(bytes, limits::asset_bytes, "bytes in an asset"); }

/// What the lists take. The writer must not be given more than a FlatBuffer can hold.
template <protocol::Described T>
std::size_t list_bytes(const T& value) {
    std::size_t bytes = 0;
    protocol::for_each_member<T>([&](auto member) {
        const auto& field = value.*member.pointer;
        using Field = std::remove_cvref_t<decltype(field)>;
        if constexpr (std::is_same_v<Field, std::vector<MorphTarget>>) {
            for (const MorphTarget& target : field) bytes += list_bytes(target);
        } else if constexpr (protocol::is_instance<Field, std::vector>) {
            bytes += std::span{field}.size_bytes();
        }
    });
    return bytes;
}

template <class T>
Result<Bytes> encode_as(const T& asset, const char* identifier) {
    DIORAMA_TRY(check_size(list_bytes(asset)));
    DIORAMA_TRY(protocol::check_asset(asset));
    const auto frame = protocol::write_flat(asset, identifier);
    DIORAMA_TRY(check_size(frame.size()));
    return Bytes{frame.bytes().begin(), frame.bytes().end()};
}

template <class T>
Result<T> decode_as(std::span<const std::uint8_t> bytes, const char* identifier) {
    DIORAMA_TRY(check_size(bytes.size()));
    auto asset = protocol::read_flat<T>(bytes, identifier);
    if (asset) DIORAMA_TRY(protocol::check_asset(*asset));
    return asset;
}

bool has_at(std::span<const std::uint8_t> bytes, std::size_t at, std::string_view mark) {
    return bytes.size() >= at + mark.size() && std::memcmp(&bytes[at], mark.data(), mark.size()) == 0;
}

}  // namespace

std::vector<AssetId> Surface::images() const {
    std::vector<AssetId> ids;
    for (const auto* texture :
         {&base_color_texture, &metallic_roughness_texture, &normal_texture, &occlusion_texture, &emissive_texture}) {
        if (*texture && std::ranges::count(ids, (*texture)->image) == 0) ids.push_back((*texture)->image);
    }
    return ids;
}

Result<Bytes> encode(const Geometry& geometry) { return encode_as(geometry, geometry_identifier); }
Result<Bytes> encode(const Surface& surface) { return encode_as(surface, surface_identifier); }
Result<Bytes> encode(const Matrices& matrices) { return encode_as(matrices, matrices_identifier); }

Result<Geometry> decode_geometry(std::span<const std::uint8_t> bytes) {
    return decode_as<Geometry>(bytes, geometry_identifier);
}
Result<Surface> decode_surface(std::span<const std::uint8_t> bytes) {
    return decode_as<Surface>(bytes, surface_identifier);
}
Result<Matrices> decode_matrices(std::span<const std::uint8_t> bytes) {
    return decode_as<Matrices>(bytes, matrices_identifier);
}

AssetKind kind_of(std::span<const std::uint8_t> bytes) {
    if (has_at(bytes, identifier_at, geometry_identifier)) return AssetKind::geometry;
    if (has_at(bytes, identifier_at, surface_identifier)) return AssetKind::surface;
    if (has_at(bytes, identifier_at, matrices_identifier)) return AssetKind::matrices;
    if (has_at(bytes, 0, "\x89PNG\r\n\x1a\n") || has_at(bytes, 0, "\xff\xd8\xff")) return AssetKind::image;
    return AssetKind::file;
}

std::string_view to_string(AssetKind kind) { return protocol::enum_name(kind); }

AssetId asset_id(std::span<const std::uint8_t> bytes) {
    std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
    const bool hashed = SHA256(bytes.data(), bytes.size(), digest.data()) != nullptr;
    DIORAMA_ASSERT(hashed);
    AssetId id;
    for (const std::uint8_t byte : digest) {
        id += hex_digits[byte >> 4U];
        id += hex_digits[byte & 15U];
    }
    return id;
}

bool is_asset_id(std::string_view text) {
    return text.size() == std::size_t{2} * SHA256_DIGEST_LENGTH &&
           text.find_first_not_of(hex_digits) == std::string_view::npos;
}

}  // namespace diorama
