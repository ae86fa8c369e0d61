// Serves PutAsset, GetAsset and Query on a connection.
#pragma once

#include "server/asset_service/asset_rights.hpp"
#include "server/assets/uploads.hpp"
#include "server/host/directory.hpp"
#include "server/host/session_service.hpp"

namespace diorama::server {

/// A connection's requests that wait for a worker. Each may answer with a whole chunk.
inline constexpr std::size_t asset_requests_max = 32;

/// The arguments must outlive the connections, and the first two the directory's workers.
ServiceFactory serve_assets(AssetRights& rights, Uploads& uploads, Directory& directory);

}  // namespace diorama::server
