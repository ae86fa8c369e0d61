// All the assets of one server, by id.
//
//     AssetLibrary library;
//     DIORAMA_LET(id, library.put(encode(triangle).value()));
//     DIORAMA_LET(geometry, library.geometry(id));
#pragma once

#include <chrono>
#include <diorama/limits.hpp>
#include <functional>

#include "server/assets/images.hpp"
#include "server/assets/loaded.hpp"

namespace diorama::server {

class AssetStore;
class Catalogue;
struct Metrics;

/// What is known of an asset without reading it.
struct AssetInfo {
    AssetKind kind = AssetKind::file;
    std::uint64_t size = 0;
    /// The joints that a Geometry needs, or the length of a Matrices.
    std::uint64_t count = 0;
    /// A Surface's images.
    std::vector<AssetId> refers_to{};
};

/// `not_found`, or `invalid_argument` if that is no asset's id.
Error no_such_asset(const AssetId& id);

struct LibraryOptions {
    /// For decoded assets. One that is dropped from the cache lives on while somebody holds it.
    std::size_t cache_bytes = 1024 * limits::mebibyte;
    /// An asset is kept for this long after it was last put, read or checked, though nothing refers to it.
    std::chrono::milliseconds grace = std::chrono::hours{1};
    Metrics* metrics = nullptr;
};

/// Any thread may call it. Only info(), touch() and check() never wait for the disk, so only they suit a scene's
/// thread. A missing asset is `not_found`, and one of the wrong kind is `invalid_argument`.
class AssetLibrary {
public:
    /// Keeps its assets in memory.
    explicit AssetLibrary(LibraryOptions options = {});
    /// Reads the store's catalogue. Assets are read when they are first used.
    static Result<std::shared_ptr<AssetLibrary>> open(std::shared_ptr<AssetStore> store, LibraryOptions options = {});
    AssetLibrary(const AssetLibrary&) = delete;
    AssetLibrary& operator=(const AssetLibrary&) = delete;
    ~AssetLibrary();

    /// Validates the asset, and returns once it is durable. One that is here already is not stored again.
    Result<AssetId> put(Bytes bytes);
    /// All or none, in one commit. A Surface's images must be here already, or be among `assets`.
    Result<std::vector<AssetId>> put_all(std::vector<Bytes> assets);

    [[nodiscard]] std::optional<AssetInfo> info(const AssetId& id) const;
    /// The same, and starts the asset's grace time again.
    std::optional<AssetInfo> touch(const AssetId& id);
    /// The AssetCheck of commands. It touches the entity's assets.
    Status check(const Entity& entity);

    /// Checked against the id, so it can also fail with `damaged`. Not cached.
    Result<Bytes> bytes(const AssetId& id);
    /// Up to `most` bytes from `offset`.
    Result<Bytes> read(const AssetId& id, std::uint64_t offset, std::size_t most);

    Result<std::shared_ptr<const LoadedGeometry>> geometry(const AssetId& id);
    Result<std::shared_ptr<const Surface>> surface(const AssetId& id);
    Result<std::shared_ptr<const Matrices>> matrices(const AssetId& id);
    Result<std::shared_ptr<const DecodedImage>> image(const AssetId& id);

    /// Touches the assets that `find_used` names. Then removes those whose grace time had ended before it was called,
    /// unless a Surface that stays refers to them. Returns how many went.
    Result<std::size_t> collect(const std::function<Result<std::vector<AssetId>>()>& find_used);

    /// For whoever learns of assets that other daemons add and collect.
    [[nodiscard]] Catalogue& catalogue() const;

    struct Totals {
        std::size_t assets = 0;
        std::uint64_t stored_bytes = 0;
        std::size_t cached_bytes = 0;
    };
    [[nodiscard]] Totals totals() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace diorama::server
