// Assets in the database that holds the scenes.
#pragma once

#include "server/assets/asset_store.hpp"

namespace diorama::server {

namespace store {
class Store;
struct AssetRow;
}  // namespace store

std::vector<ListedAsset> listed_as(const std::vector<store::AssetRow>& rows);

/// `store` must outlive the result. A shared one lists nothing, and needs a SharedCatalogue.
std::shared_ptr<AssetStore> make_durable_store(store::Store& store);

}  // namespace diorama::server
