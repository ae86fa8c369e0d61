#include "tests/fuzz/targets/served_scene.hpp"

#include "server/asset_service/asset_session.hpp"
#include "server/host/session.hpp"
#include "server/models/model_messages.hpp"
#include "tests/fuzz/targets/target.hpp"

namespace diorama::fuzz {
namespace {

std::vector<Bytes> frames_in(const std::deque<server::Output>& outputs) {
    std::vector<Bytes> frames;
    for (const server::Output& output : outputs) {
        if (const auto* frame = std::get_if<protocol::Frame>(&output)) {
            frames.push_back(to_bytes(frame->bytes()));
            continue;
        }
        server::FrameSource& source = *std::get<std::shared_ptr<server::FrameSource>>(output);
        for (std::size_t index = 0; !source.frame(index).empty(); ++index) {
            frames.push_back(to_bytes(source.frame(index).bytes()));
        }
    }
    return frames;
}

}  // namespace

ServedScene::ServedScene(ClockKind clock, Access access) : world_{clock} {
    if (access != Access::no_tokens) grant(access);
    asset_rights_.guard(world_.owner().uid(), world_.owner().authority());
}

void ServedScene::grant(Access access) {
    const Tree tree{world_.owner().authority().scene(), {}};
    const server::Token token{.user = "a",
                              .role = access == Access::viewer ? Role::viewer : Role::editor,
                              .scene = served_scene_name,
                              .scene_uid = world_.owner().uid(),
                              .subtree = access == Access::confined_to_arm ? tree.find("arm")->id() : root_id};
    peer_.token = tokens_.create({}, token)->text;
    tokens_.require();
}

void ServedScene::connect() {
    hang_up();
    link_ = std::make_shared<server::TestPeer>();
    session_ = server::make_session(
        directory_, tokens_, link_, peer_,
        {server::serve_assets(asset_rights_, uploads_, directory_), server::model_messages(models_)});
}

std::vector<Bytes> ServedScene::exchange(std::span<const std::uint8_t> frame) {
    if (!session_ || link_->closed) connect();
    session_->on_frame(frame, {});
    directory_.run_jobs();
    world_.settle();
    directory_.run_jobs();
    return frames_in(std::exchange(link_->unread, {}));
}

void ServedScene::hang_up() {
    session_.reset();
    directory_.run_jobs();
}

}  // namespace diorama::fuzz
