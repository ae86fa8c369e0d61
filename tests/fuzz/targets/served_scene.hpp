// One connection's real session, with the services for assets and models, in front of a witnessed scene.
#pragma once

#include "server/asset_service/asset_rights.hpp"
#include "server/assets/uploads.hpp"
#include "server/models/model_service.hpp"
#include "server/service.hpp"
#include "tests/fuzz/targets/one_scene_directory.hpp"
#include "tests/fuzz/targets/witnessed_scene.hpp"

namespace diorama::fuzz {

inline constexpr const char* served_scene_name = "theatre";

class ServedScene {
public:
    enum class Access : std::uint8_t { no_tokens, editor, confined_to_arm, viewer };

    explicit ServedScene(ClockKind clock = ClockKind::manual, Access access = Access::no_tokens);

    /// Returns the frames that the connection is sent meanwhile. If it has been closed, this opens another.
    std::vector<Bytes> exchange(std::span<const std::uint8_t> frame);
    void hang_up();
    [[nodiscard]] WitnessedScene& world() { return world_; }

private:
    void grant(Access access);
    void connect();

    WitnessedScene world_;
    OneSceneDirectory directory_{world_.owner()};
    server::Tokens tokens_;
    server::AssetLibrary library_;
    server::AssetRights asset_rights_{library_, tokens_, nullptr};
    server::Uploads uploads_;
    server::ModelService models_{directory_, asset_rights_, world_.metrics()};
    server::Peer peer_;
    /// It only collects what is sent.
    std::shared_ptr<server::TestPeer> link_;
    std::unique_ptr<server::FrameHandler> session_;
};

}  // namespace diorama::fuzz
