// The assets in a recording. Each lies, as PutAsset frames, before the first delta that refers to it.
#pragma once

#include <diorama/client_assets.hpp>
#include <set>

#include "client/cpp/replica.hpp"
#include "protocol/messages.hpp"

namespace diorama::client {

class AssetRecorder {
public:
    using Write = std::function<Status(std::span<const std::uint8_t> frame)>;

    explicit AssetRecorder(const ClientOptions& source);

    /// Downloads and writes the assets that the update is the first to refer to.
    Status record(const Update& update, const Write& write);

private:
    Status record(const AssetId& id, const Write& write);

    ClientOptions options_;
    /// A connection of its own, because the one that brings the deltas stands still meanwhile.
    std::optional<Client> client_;
    std::set<AssetId> recorded_;
};

class AssetPlayer {
public:
    /// Returns false if the chunk does not follow on from the last. Uploads an asset once it is whole.
    Result<bool> play(const protocol::PutAsset& chunk, Client& target);

private:
    Bytes bytes_;
};

}  // namespace diorama::client
