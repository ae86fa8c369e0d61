// Where a library keeps the bytes of its assets.
#pragma once

#include "server/assets/library.hpp"

namespace diorama::server {

struct ListedAsset {
    AssetId id;
    AssetInfo info;
};

struct NewAsset : ListedAsset {
    Bytes bytes;
};

/// Any thread may call it, but remove() never overlaps add().
class AssetStore {
public:
    virtual ~AssetStore() = default;
    virtual Result<std::vector<ListedAsset>> list() = 0;
    /// They are all listed from then on, or none is.
    virtual Status add(std::vector<NewAsset> assets) = 0;
    /// They are listed already, and have been put again. Only a store that others collect from needs to know.
    virtual Status keep(const std::vector<AssetId>& /*ids*/) { return {}; }
    /// The range must lie within the asset.
    virtual Result<Bytes> read(const AssetId& id, std::uint64_t offset, std::size_t count) = 0;
    /// In order, and stopping at a failure. It also frees whatever a failed add() left behind.
    virtual Status remove(const std::vector<ListedAsset>& assets) = 0;
};

inline constexpr std::size_t memory_store_bytes = 8192 * limits::mebibyte;

/// For a server with no data folder. It holds up to memory_store_bytes.
std::shared_ptr<AssetStore> make_memory_store();

}  // namespace diorama::server
