#include "server/relay/relay.hpp"

#include <algorithm>
#include <array>

#include "protocol/codec/wire.hpp"
#include "server/asset_service/asset_routes.hpp"
#include "server/asset_service/asset_session.hpp"
#include "server/frames/frame_messages.hpp"
#include "server/frames/frame_routes.hpp"
#include "server/frames/frame_service.hpp"
#include "server/host/session.hpp"
#include "server/http/routes.hpp"
#include "server/relay/creating_session.hpp"
#include "server/relay/mirrors.hpp"

namespace diorama::server {
namespace {

constexpr auto frame_routes = std::to_array<std::string_view>({"/v1/scenes/{scene}/frame", "/v1/scenes/{scene}/mjpeg"});
/// These need only the tree. Clips, locks, history and the rest are the owner's.
constexpr auto tree_routes = std::to_array<std::string_view>(
    {"/v1/scenes/{scene}/nodes", "/v1/scenes/{scene}/nodes/{node}", "/v1/scenes/{scene}/draw-order",
     "/v1/scenes/{scene}/convert", "/v1/scenes/{scene}/stats", "/v1/scenes/{scene}/query"});

bool is_among(const auto& routes, std::string_view route) { return std::ranges::find(routes, route) != routes.end(); }

}  // namespace

Relay::Relay(ClusterRole role, const Daemon& daemon, const DirectoryOptions& options, ServiceFactory scene_orders)
    : daemon_{daemon},
      workers_{daemon.cluster, daemon.frames},
      router_{[&scenes = daemon.scenes](std::function<void()> job) { scenes.work(std::move(job)); }, daemon.tokens} {
    if (role != ClusterRole::render) workers_.start();
    if (role == ClusterRole::owner) return;
    mirrors_ = follow_scenes(options, daemon.scenes, daemon.cluster, daemon.metrics);
    add_read_routes(router_, *mirrors_);
    add_asset_routes(router_, daemon.assets, *mirrors_);
    add_frame_routes(router_, *mirrors_, daemon.frames);
    // With no service of their own, the messages of models reach the mirror, which passes them on.
    services_ = {std::move(scene_orders), serve_assets(daemon.assets, daemon.uploads, *mirrors_), passed_frames(),
                 frame_messages(daemon.frames)};
}

Relay::~Relay() = default;

void Relay::stop() {
    if (mirrors_) mirrors_->stop().value();
}

std::unique_ptr<FrameHandler> Relay::take_connection(const Errand& errand, const protocol::Hello& hello,
                                                     const std::shared_ptr<Link>& link) {
    if (!mirrors_) return nullptr;
    const auto begin = [this, greeting = protocol::encode(hello), link] {
        auto session = make_session(*mirrors_, daemon_.tokens, link, {}, services_);
        session->on_frame(greeting.bytes(), {});
        return session;
    };
    const bool creates = hello.create && errand.caller.check(need_of(protocol::CreateScene{}));
    return creates ? create_scene_first(daemon_.cluster, hello, link, begin) : begin();
}

bool Relay::take_request(const Errand& errand, HttpRequest& request, HttpReply& reply) {
    const bool wants_frames = is_among(frame_routes, errand.route);
    if (const auto worker = wants_frames ? workers_.choose() : std::nullopt) {
        workers_.ask(*worker, std::move(request), std::move(reply));
        return true;
    }
    // With no renderer here and no worker, the owner may still have one.
    if (!mirrors_ || !(wants_frames ? !!daemon_.frames.usable() : is_among(tree_routes, errand.route))) return false;
    router_.handle(std::move(request), std::move(reply));
    return true;
}

}  // namespace diorama::server
