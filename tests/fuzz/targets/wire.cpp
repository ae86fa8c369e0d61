// Frames into a live connection.
#include "protocol/codec/wire.hpp"

#include <diorama/limits.hpp>

#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/scripted_client.hpp"
#include "tests/fuzz/targets/served_scene.hpp"
#include "tests/fuzz/targets/target.hpp"
#include "tests/unit/assets/samples.hpp"
#include "tests/unit/gltf/fixtures.hpp"

namespace diorama::fuzz {
namespace {

enum WireOption : std::uint8_t { access_bits = 3, real_time = 4 };

/// Such a step is allowed, and finds nothing that a short one would not.
bool is_long_step(const Bytes& frame) {
    constexpr std::size_t step_frame_bytes = 128;
    if (frame.size() > step_frame_bytes) return false;
    const auto message = protocol::decode(frame);
    const auto* step = message ? std::get_if<protocol::Step>(&*message) : nullptr;
    return step != nullptr && step->ticks > 16 && step->ticks <= limits::step_ticks;
}

bool is_refusal(const Bytes& answer) {
    const protocol::Message message = protocol::decode(answer).value();
    if (const auto* failure = std::get_if<protocol::Failure>(&message)) return !accepted(Status{failure->error});
    if (const auto* refused = std::get_if<protocol::Refused>(&message)) return !accepted(Status{refused->error});
    return false;
}

bool run_wire(const Input& input) {
    const auto access = static_cast<ServedScene::Access>(input.options & access_bits);
    ServedScene server{input.has(real_time) ? ClockKind::realtime : ClockKind::manual, access};
    server::Authority& scene = server.world().owner().authority();
    const Revision first_revision = scene.revision();
    const auto outside_arm = [&] {
        const auto slot = scene.scene().resolve("/lamp");
        return slot ? server::describe(scene.scene().state(), *slot, protocol::Detail::stored) : "gone";
    };
    const std::string lamp = outside_arm();

    bool all_accepted = true;
    for (const Bytes& frame : input.pieces) {
        if (is_long_step(frame)) continue;
        for (const Bytes& answer : server.exchange(frame)) all_accepted &= !is_refusal(answer);
    }
    server.hang_up();
    if (access == ServedScene::Access::viewer) require(scene.revision() == first_revision, "a viewer changes nothing");
    if (access == ServedScene::Access::confined_to_arm) require_equal(lamp, outside_arm(), "a confined token stays in");
    server.world().close_and_check();
    return all_accepted;
}

Input greeted(ServedScene::Access access, const std::vector<protocol::Message>& messages) {
    const protocol::Hello hello{.version = protocol::version, .scene = served_scene_name};
    Input input{raw(access), {to_bytes(protocol::encode(hello).bytes())}};
    for (const auto& message : messages) input.pieces.push_back(to_bytes(protocol::encode(message).bytes()));
    return input;
}

protocol::PutAsset put_whole(const Bytes& asset) { return {1, asset_id(asset), asset.size(), 0, asset}; }

std::vector<Input> wire_seeds() {
    using namespace protocol;
    using Access = ServedScene::Access;
    const Bytes triangle = diorama::encode(testing::triangle()).value();
    const Bytes model = server::gltf::Draft{}.glb();
    const op::Attach attach{"tip", {.data = Mesh{.geometry = asset_id(triangle)}}};
    const Query query{3, {Ray{{0.1F, 0.1F, 5}}}, Box{Vec3{-1}, Vec3{1}}};
    std::vector seeds{
        greeted(Access::confined_to_arm, {put_whole(triangle), Submit{1, {attach}}, GetAsset{2, asset_id(triangle)},
                                          query, Subscribe{4, {"hand"}}, Submit{2, {op::Tie{"tip"}}}}),
        greeted(Access::editor, {put_whole(model), ImportModel{2, asset_id(model), {}, "arm"}, ExportModel{3, "arm"}}),
        greeted(Access::viewer, {Subscribe{.request = 1, .resume = ResumePoint{Epoch{1}, Revision{1}}, .rate = 10},
                                 Received{1}, ListScenes{2}, Sync{3}, Heartbeat{}}),
        greeted(Access::no_tokens, {ReserveIds{1, 10}, TakeLock{2, "arm"}, ReleaseLock{3, "arm"},
                                    Submit{1, {op::Set{"arm", {.position = Vec3{1}}}}, 0, true, 1}})};
    for (std::size_t episode = 0; episode < episodes().size(); ++episode) {
        seeds.push_back({0, converse(static_cast<std::uint8_t>(episode), encoding_for(episode)).from_client});
    }
    return seeds;
}

}  // namespace

Target wire_target() { return {"wire", Syntax::message, run_wire, wire_seeds}; }

}  // namespace diorama::fuzz
