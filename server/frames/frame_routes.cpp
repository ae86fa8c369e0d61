#include "server/frames/frame_routes.hpp"

#include <diorama/json.hpp>

#include "protocol/codec/json_values.hpp"
#include "protocol/model/shot_settings.hpp"
#include "server/frames/image_encoding.hpp"
#include "server/frames/mjpeg.hpp"
#include "server/http/scene_calls.hpp"

namespace diorama::server {
namespace {

constexpr unsigned too_many_requests = 429;
constexpr double default_rate_hz = 30;

std::vector<std::string> shot_query(std::vector<std::string> more) {
    for (const auto& setting : protocol::shot_settings()) more.emplace_back(setting.name);
    return more;
}

protocol::ShotTexts shot_texts(const Call& call) {
    protocol::ShotTexts texts;
    for (const auto& setting : protocol::shot_settings()) {
        if (auto text = call.value(setting.name)) texts.emplace(setting.name, std::move(*text));
    }
    return texts;
}

std::string matrix_json(const Mat4& matrix) {
    std::string json;
    protocol::append_json(json, matrix);
    return json;
}

Result<HttpResponse> image_response(Result<FrameSet> frames) {
    if (!frames) return std::move(frames).error();
    const Picture& picture = frames->pictures.front();
    const Image& image = picture.images.front();
    HttpResponse response{.content_type = std::string{media_type(image.kind.format)}};
    response.body.assign(reinterpret_cast<const char*>(image.data.data()), image.data.size());
    response.headers = {
        {"Diorama-Revision", fmt::format("{}", raw(frames->revision))},
        {"Diorama-Size", fmt::format("[{},{}]", picture.width, picture.height)},
        {"Diorama-Camera-To-World", matrix_json(picture.camera_to_world)},
        {"Diorama-Projection", matrix_json(picture.projection)},
        {"Diorama-Intrinsics", fmt::format("[{},{},{},{}]", picture.focal_length.x, picture.focal_length.y,
                                           picture.principal_point.x, picture.principal_point.y)},
        {"Access-Control-Expose-Headers", "*"}};
    return response;
}

Status get_frame(Directory& directory, FrameService& frames, const SharedCall& call) {
    DIORAMA_LET(shot, protocol::read_shot(shot_texts(*call)));
    DIORAMA_LET(kind, protocol::read_image_kind(call->value("output"), call->value("format")));
    shot.images = {kind};
    DIORAMA_LET(at_least, call->number("at_least"));
    DIORAMA_TRY(frames.check({shot}));
    auto admission = frames.admit({shot});
    if (!admission) {
        frames.count_refusal();
        auto response = error_response(admission.error());
        response.status = too_many_requests;
        call->reply(std::move(response));
        return {};
    }
    FrameRequest request{.rights = call->caller().rights(),
                         .shots = {shot},
                         .admission = std::move(*admission),
                         .done = [call](Result<FrameSet> set) { call->reply(image_response(std::move(set))); }};
    const auto draw = [&frames, request = std::make_shared<FrameRequest>(std::move(request))](SceneOwner& owner) {
        frames.render(owner, std::move(*request));
        return Status{};
    };
    on_scene(directory, call->scene(), call, draw, Revision{at_least.value_or(0)});
    return {};
}

Status get_mjpeg(Directory& directory, FrameService& frames, const SharedCall& call) {
    DIORAMA_LET(shot, protocol::read_shot(shot_texts(*call)));
    shot.images = {{RenderOutput::color, ImageFormat::jpeg}};
    const auto rate = call->value("rate");
    DIORAMA_LET(rate_hz, rate ? protocol::read_number(*rate, "rate") : default_rate_hz);
    DIORAMA_LET(settings, FrameStream::admit(frames, call->caller().rights(), std::move(shot), rate_hz));
    directory.open(call->scene(), std::nullopt, [&frames, call, settings](Result<SharedLease> scene) {
        if (const auto known = call->caller().check_known(); !known) scene = known.error();
        scene ? serve_mjpeg(frames, settings, *scene, call) : call->reply(scene.error());
    });
    return {};
}

std::string device_json(const RenderDevice& device) {
    return fmt::format(R"({{"index":{},"name":{},"software":{}}})", device.index, json_string(device.name),
                       device.software);
}

std::string renderer_json(const RendererStatus& status) {
    std::string devices;
    for (const RenderDevice& device : status.devices) devices += (devices.empty() ? "" : ",") + device_json(device);
    const auto use = status.device ? device_json(*status.device)
                                   : fmt::format(R"(null,"reason":{})", json_string(status.device.error().message));
    return fmt::format(R"({{"device":{},"devices":[{}],"replicas":{}}})", use, devices, status.replicas);
}

}  // namespace

void add_frame_routes(Router& router, Directory& directory, FrameService& frames) {
    const auto counting_refusals = [&](Status (*serve)(Directory&, FrameService&, const SharedCall&)) {
        return [&directory, &frames, serve](const SharedCall& call) {
            auto accepted = serve(directory, frames, call);
            if (!accepted) frames.count_refusal();
            return accepted;
        };
    };
    router.add(
        {"GET", "/v1/scenes/{scene}/frame", need::scene(Role::viewer), shot_query({"output", "format", "at_least"})},
        counting_refusals(get_frame));
    router.add({"GET", "/v1/scenes/{scene}/mjpeg", need::scene(Role::viewer), shot_query({"rate"})},
               counting_refusals(get_mjpeg));
    router.add({"GET", "/v1/renderer", need::token()}, [&frames](const SharedCall& call) {
        frames.describe([call](const RendererStatus& status) { call->reply(json_response(renderer_json(status))); });
        return Status{};
    });
}

}  // namespace diorama::server
