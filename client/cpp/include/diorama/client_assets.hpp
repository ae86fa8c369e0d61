/// Sends assets to a server, fetches them back, and asks what lies where. docs/assets.md is the guide.
///
///     AssetId triangle = upload(scene, Geometry{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}}).value();
///     scene.apply({op::Attach{"sail", {.data = Mesh{.geometry = triangle}}}}).value();
///     Hit hit = pick(scene, Ray{{0.2F, 0.2F, 5}, {0, 0, -1}}).value();
///
/// These are blocking calls, as Client describes them. The client's timeout applies to each chunk, not to the whole.
/// Assets belong to the server, so a client with no scene may upload and download.
#pragma once

#include <diorama/assets.hpp>
#include <diorama/client.hpp>
#include <diorama/render.hpp>

namespace diorama {

/// Called on the caller's thread, last of all with `done` equal to `total`.
using TransferProgress = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// Returns once the asset is durable. It sends only what the server lacks, also after a lost connection.
/// The server keeps an asset that nothing refers to for a grace time, which is an hour by default.
Result<AssetId> upload(Client& client, std::span<const std::uint8_t> bytes, const TransferProgress& progress = {});
Result<AssetId> upload(Client& client, const Geometry& geometry, const TransferProgress& progress = {});
/// Upload its images first.
Result<AssetId> upload(Client& client, const Surface& surface, const TransferProgress& progress = {});
Result<AssetId> upload(Client& client, const Matrices& matrices, const TransferProgress& progress = {});

/// Fails with `not_found`, or with `damaged` if the bytes that come do not have that id.
Result<Bytes> download(Client& client, const AssetId& id, const TransferProgress& progress = {});

struct QueryResult {
    /// It is at least the revision of this client's earlier batches.
    Revision revision{};
    /// One for each ray.
    std::vector<Hit> hits{};
    /// The visible nodes with a mesh or a sprite whose world bounds touch the box.
    std::vector<NodeId> nodes{};
};

/// Asks the server, so it covers the whole scene whatever the client's view. It needs no renderer.
Result<QueryResult> query(Client& client, std::vector<Ray> rays, std::optional<Box> box = {});
Result<Hit> pick(Client& client, const Ray& ray);

}  // namespace diorama
