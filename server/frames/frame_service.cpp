#include "server/frames/frame_service.hpp"

#include "server/access/excerpt.hpp"
#include "server/frames/cut.hpp"
#include "server/frames/frame_limits.hpp"
#include "server/frames/image_encoding.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// A request on its way through the render thread and a worker.
struct Passage {
    Result<FrameSet> encode() {
        if (!pictures) return pictures.error();
        for (std::size_t at = 0; at < request.shots.size(); ++at) {
            DIORAMA_TRY(encode_images((*pictures)[at], request.shots[at]));
        }
        return FrameSet{revision, std::move(*pictures), std::move(request.admission.memory)};
    }

    void finish() {
        auto frames = encode();
        // Before the answer, so that a client that keeps the queue just full is never refused.
        request.admission = {};
        request.done(std::move(frames));
    }

    FrameRequest request;
    Revision revision{};
    Result<std::vector<Picture>> pictures{std::vector<Picture>{}};
};

/// A replica's paths start at the root, and a confined token's start at its subtree. So its cameras go by id.
Status resolve_cameras(protocol::Scene& scene, FrameRequest& request) {
    for (Shot& shot : request.shots) {
        if (shot.camera.empty()) continue;
        auto camera = resolve_for(scene, request.rights, shot.camera);
        if (!camera) return std::move(camera).error().in_field("camera");
        shot.camera = scene.state().ids[*camera];
    }
    return {};
}

}  // namespace

FrameService::FrameService(const FrameOptions& options, AssetLibrary& assets, Metrics& metrics)
    : metrics_{metrics},
      places_{&metrics.render_queue},
      workers_{options.encoding_threads},
      thread_{options.renderer, assets, metrics} {
    if (!options.enabled) {
        thread_.stop({Errc::unavailable, "this server draws no frames: it was started with --no-render"});
    } else if (!options.renderer.device.empty() || !options.renderer.allow_software) {
        // Whoever chose a device should find in the log at once whether it is there.
        thread_.describe([](const RendererStatus& /*logged*/) {});
    }
}

FrameService::~FrameService() { stop(); }

void FrameService::stop() {
    thread_.stop({Errc::unavailable, "the server is stopping"});
    workers_.stop();
}

Status check_shots(const std::vector<Shot>& shots) {
    if (shots.empty()) return invalid_field("shots", "must hold at least one shot");
    DIORAMA_TRY(check_limit(shots.size(), limits::shots_per_request, "shots in a request"));
    for (const Shot& shot : shots) DIORAMA_TRY(check_shot(shot));
    return {};
}

Status FrameService::check(const std::vector<Shot>& shots) const {
    DIORAMA_TRY(check_shots(shots));
    return thread_.usable();
}

Result<Admission> FrameService::admit(const std::vector<Shot>& shots, Urgency urgency) {
    const std::size_t parts = urgency == Urgency::stream ? 2 : 1;
    Admission admission{places_.take(1, limits::render_queue / parts),
                        memory_.take(image_bytes_max(shots), limits::render_queue_bytes / parts)};
    if (admission.place && admission.memory) return admission;
    return make_error(Errc::limit_exceeded, "the render queue is full, at its limit of {}; try again shortly",
                      admission.place ? fmt::format("{} bytes", limits::render_queue_bytes)
                                      : fmt::format("{} requests", limits::render_queue));
}

Result<Share> FrameService::admit_stream() {
    if (Share share = streams_.take(1, limits::frame_streams)) return share;
    return make_error(Errc::limit_exceeded, "the server has its limit of {} frame streams", limits::frame_streams);
}

void FrameService::render(SceneOwner& owner, FrameRequest request) {
    if (const auto& reason = owner.closed()) return request.done(*reason);
    if (const auto usable = thread_.usable(); !usable) return request.done(usable.error());

    Authority& authority = owner.authority();
    const auto top = top_of(authority.scene(), request.rights);
    if (!top) return request.done(top.error());
    if (request.rights.confined()) {
        if (const auto found = resolve_cameras(authority.scene(), request); !found) return request.done(found.error());
    }

    Replica& replica = feed_of(owner).replicas[request.rights.subtree];
    if (replica.id == ReplicaId{}) replica.id = ReplicaId{++replicas_made_};
    if (!thread_.reserve(replica.id)) replica.last_cut.reset();
    auto cut = std::make_shared<Cut>(authority.scene(), authority.editor().index(), *top,
                                     std::exchange(replica.last_cut, authority.revision()));
    // It is too late to refuse this request, whose batch is applied. The weight holds back those that follow.
    Share weight = memory_.take(cut->weight_bytes());

    RenderThread::Job job{replica.id, std::move(cut), authority.clock(), request.shots, request.wanted};
    job.done = [this, weight = std::move(weight),
                passage = std::make_shared<Passage>(Passage{std::move(request), authority.revision()})](auto pictures) {
        passage->pictures = std::move(pictures);
        workers_.post([passage] { passage->finish(); });
    };
    thread_.submit(std::move(job));
}

void FrameService::watch(SceneOwner& owner, std::weak_ptr<SceneWatcher> watcher) {
    if (owner.closed()) return;
    auto& watchers = feed_of(owner).watchers;
    std::erase_if(watchers, [](const auto& known) { return known.expired(); });
    watchers.push_back(std::move(watcher));
}

FrameService::Feed& FrameService::feed_of(SceneOwner& owner) {
    const std::lock_guard lock{mutex_};
    const auto [entry, is_new] = feeds_.try_emplace(&owner);
    Feed& feed = entry->second;
    if (is_new) owner.observe([this, &owner, &feed] { return on_flush(owner, feed); });
    return feed;
}

bool FrameService::on_flush(SceneOwner& owner, Feed& feed) {
    for (const auto& weak : feed.watchers) {
        if (const auto watcher = weak.lock()) watcher->on_scene(owner);
    }
    if (!owner.closed()) return true;
    for (const auto& [top, replica] : feed.replicas) thread_.forget(replica.id);
    const std::lock_guard lock{mutex_};
    feeds_.erase(&owner);
    return false;
}

}  // namespace diorama::server
