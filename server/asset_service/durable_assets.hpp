// Assets in the database that holds the scenes.
#pragma once

#include "server/assets/asset_store.hpp"

namespace diorama::server {

namespace store {
class Store;
}

/// `store` must outlive the result.
std::shared_ptr<AssetStore> make_durable_store(store::Store& store);

}  // namespace diorama::server
