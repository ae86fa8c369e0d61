// The messages of assets, models, frames and queries, field for field as schemas/wire.fbs describes them.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/render.hpp>

namespace diorama::protocol {

struct PutAsset {
    std::uint64_t request = 0;
    AssetId id{};
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::vector<std::uint8_t> data{};
};

struct AssetReceived {
    std::uint64_t request = 0;
    std::uint64_t bytes = 0;
};

struct GetAsset {
    std::uint64_t request = 0;
    AssetId id{};
    std::uint64_t offset = 0;
};

struct AssetChunk {
    std::uint64_t request = 0;
    std::uint64_t size = 0;
    std::vector<std::uint8_t> data{};
};

struct SideFile {
    std::string uri{};
    AssetId asset{};
};

struct ImportModel {
    std::uint64_t request = 0;
    AssetId model{};
    std::vector<SideFile> files{};
    NodeRef parent{};
    std::string name{};
};

struct ModelImported {
    std::uint64_t request = 0;
    Receipt receipt{};
    std::vector<std::string> warnings{};
};

struct ExportModel {
    std::uint64_t request = 0;
    NodeRef node{};
};

struct ModelExported {
    std::uint64_t request = 0;
    Revision revision{};
    AssetId model{};
    std::vector<std::string> warnings{};
};

struct Rendered {
    std::uint64_t request = 0;
    Revision revision{};
    std::vector<Picture> pictures{};
};

struct WatchFrames {
    std::uint64_t request = 0;
    Shot shot{};
    double rate = 30;
};

struct NextFrame {
    std::uint64_t stream = 0;
};

struct StopFrames {
    std::uint64_t stream = 0;
};

struct Query {
    std::uint64_t request = 0;
    std::vector<Ray> rays{};
    std::optional<Box> box{};
};

struct Found {
    std::uint64_t request = 0;
    Revision revision{};
    std::vector<Hit> hits{};
    std::vector<NodeId> nodes{};
};

}  // namespace diorama::protocol
