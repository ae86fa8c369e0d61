#include <diorama/client_assets.hpp>
#include <diorama/limits.hpp>

#include "client/cpp/requests.hpp"

namespace diorama {
namespace {

using client::ask;

constexpr client::AskOptions on_the_server{.needs_scene = false};
/// Sending this much at once is quicker than first asking whether it is needed.
constexpr std::size_t small_asset_bytes = 64 * limits::kibibyte;
/// A server that keeps losing the upload would otherwise be sent it for ever.
constexpr int setbacks_max = 8;

template <class T>
Result<AssetId> upload_encoded(Client& client, const T& asset, const TransferProgress& progress) {
    DIORAMA_LET(bytes, encode(asset));
    return upload(client, std::span<const std::uint8_t>{bytes}, progress);
}

}  // namespace

Result<AssetId> upload(Client& client, std::span<const std::uint8_t> bytes, const TransferProgress& progress) {
    DIORAMA_TRY(check_limit(bytes.size(), limits::asset_bytes, "bytes in an asset"));
    AssetId id = asset_id(bytes);
    std::size_t chunk_bytes = bytes.size() <= small_asset_bytes ? bytes.size() : 0;
    for (std::uint64_t offset = 0, setbacks = 0; setbacks <= setbacks_max;) {
        const auto chunk = bytes.subspan(offset, std::min(chunk_bytes, bytes.size() - offset));
        protocol::PutAsset put{.id = id, .size = bytes.size(), .offset = offset, .data = {chunk.begin(), chunk.end()}};
        DIORAMA_LET(received, ask<protocol::AssetReceived>(client, std::move(put), on_the_server));
        if (received.bytes > bytes.size()) return Error{Errc::malformed, "the server claims more than was sent"};
        if (progress) progress(received.bytes, bytes.size());
        if (received.bytes == bytes.size()) return id;
        if (!chunk.empty() && received.bytes <= offset) ++setbacks;
        offset = received.bytes;
        chunk_bytes = limits::asset_chunk_bytes;
    }
    return make_error(Errc::unavailable, "the server lost the upload of {} again and again", id);
}

Result<AssetId> upload(Client& client, const Geometry& geometry, const TransferProgress& progress) {
    return upload_encoded(client, geometry, progress);
}

Result<AssetId> upload(Client& client, const Surface& surface, const TransferProgress& progress) {
    return upload_encoded(client, surface, progress);
}

Result<AssetId> upload(Client& client, const Matrices& matrices, const TransferProgress& progress) {
    return upload_encoded(client, matrices, progress);
}

Result<Bytes> download(Client& client, const AssetId& id, const TransferProgress& progress) {
    Bytes bytes;
    for (bool more = true; more;) {
        const protocol::GetAsset get{.id = id, .offset = bytes.size()};
        DIORAMA_LET(chunk, ask<protocol::AssetChunk>(client, get, on_the_server));
        DIORAMA_TRY(check_limit(chunk.size, limits::asset_bytes, "bytes in an asset"));
        bytes.reserve(chunk.size);
        bytes.insert(bytes.end(), chunk.data.begin(), chunk.data.end());
        if (progress) progress(bytes.size(), chunk.size);
        more = bytes.size() < chunk.size && !chunk.data.empty();
    }
    if (asset_id(bytes) == id) return bytes;
    return make_error(Errc::damaged, "the bytes that came for the asset {} do not have that hash", id);
}

Result<QueryResult> query(Client& client, std::vector<Ray> rays, std::optional<Box> box) {
    DIORAMA_TRY(check_limit(rays.size(), limits::rays_per_query, "rays in a query"));
    const std::size_t asked = rays.size();
    DIORAMA_LET(found, ask<protocol::Found>(client, protocol::Query{.rays = std::move(rays), .box = box}));
    if (found.hits.size() != asked) return Error{Errc::malformed, "the server's answer does not fit the rays"};
    return QueryResult{found.revision, std::move(found.hits), std::move(found.nodes)};
}

Result<Hit> pick(Client& client, const Ray& ray) {
    DIORAMA_LET(found, query(client, {ray}));
    return found.hits.front();
}

}  // namespace diorama
