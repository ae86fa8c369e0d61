// The HTTP routes of assets, stats and spatial queries. Whatever is passed by reference must outlive the router.
#pragma once

#include "server/asset_service/asset_rights.hpp"
#include "server/host/directory.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

/// Parsed JSON takes many times the memory of its text.
inline constexpr std::size_t asset_json_bytes = 32 * limits::mebibyte;

void add_asset_routes(Router& router, AssetRights& rights, Directory& directory);

}  // namespace diorama::server
