// Frames of exact revisions. A request is admitted on any thread, cut on its scene's, drawn on the render thread, and
// encoded on a worker.
//
//     DIORAMA_TRY(frames.check(shots));
//     DIORAMA_LET(admission, frames.admit(shots));
//     frames.render(owner, {rights, shots, admission, {}, [](Result<FrameSet> set) { ... }});   // on the scene's
//     thread
#pragma once

#include "server/frames/quota.hpp"
#include "server/frames/render_thread.hpp"
#include "server/rights.hpp"
#include "server/runtime/pool.hpp"

namespace diorama::server {

class SceneOwner;

struct FrameOptions {
    bool enabled = true;
    RendererOptions renderer{};
    unsigned encoding_threads = 1;
};

/// A request's place in the queue, and the memory set aside for its images.
struct Admission {
    Share place;
    Share memory;
};

/// The encoded pictures of one request.
struct FrameSet {
    Revision revision{};
    std::vector<Picture> pictures{};
    /// Keep it until they have been written.
    Share memory{};
};

struct FrameRequest {
    /// Nothing outside a confined token's subtree is drawn, or lights what is.
    Rights rights;
    std::vector<Shot> shots{};
    Admission admission{};
    /// Optional. Once it is false, the request is skipped. Any thread may call it.
    std::function<bool()> wanted{};
    /// Called once, on any thread, unless the service stops first.
    std::function<void(Result<FrameSet>)> done{};
};

/// Refuses shots that could never be drawn.
Status check_shots(const std::vector<Shot>& shots);

/// Follows a scene, from the scene's thread.
class SceneWatcher {
public:
    virtual ~SceneWatcher() = default;
    /// Called after each flush of the scene, and when it closes.
    virtual void on_scene(SceneOwner& owner) = 0;
};

/// Any thread may call it, and only stop() blocks. It must outlive the scenes and the connections.
class FrameService {
public:
    /// A stream can wait, so streams leave half of the queue to requests.
    enum class Urgency : std::uint8_t { request, stream };

    /// `assets` must last until stop().
    FrameService(const FrameOptions& options, AssetLibrary& assets, Metrics& metrics);
    FrameService(const FrameService&) = delete;
    FrameService& operator=(const FrameService&) = delete;
    ~FrameService();

    /// Fails once it is known that there is no renderer.
    [[nodiscard]] Status usable() const { return thread_.usable(); }
    /// As check_shots(), and refuses all shots once it is known that there is no renderer.
    Status check(const std::vector<Shot>& shots) const;
    /// Fails with `limit_exceeded` while the queue is full.
    Result<Admission> admit(const std::vector<Shot>& shots, Urgency urgency = Urgency::request);
    Result<Share> admit_stream();
    void count_refusal() { metrics_.frames_refused.add(); }

    // On the scene's thread

    /// Draws the scene as it is now.
    void render(SceneOwner& owner, FrameRequest request);
    void watch(SceneOwner& owner, std::weak_ptr<SceneWatcher> watcher);

    void describe(std::function<void(const RendererStatus&)> done) { thread_.describe(std::move(done)); }
    void run_at(Instant time, std::function<void()> job) { workers_.post_at(time, std::move(job)); }
    void stop();

private:
    struct Replica {
        ReplicaId id{};
        std::optional<Revision> last_cut{};
    };

    /// What is kept for one loaded scene, for its thread alone.
    struct Feed {
        /// One for the root, and one for each subtree that a token is confined to.
        std::map<NodeId, Replica> replicas{};
        std::vector<std::weak_ptr<SceneWatcher>> watchers{};
    };

    Feed& feed_of(SceneOwner& owner);
    bool on_flush(SceneOwner& owner, Feed& feed);

    Metrics& metrics_;
    Quota places_;
    Quota memory_;
    Quota streams_;

    std::mutex mutex_;
    /// A scene that is loaded again has another owner, and so starts with a snapshot.
    std::map<const SceneOwner*, Feed> feeds_;
    std::atomic<std::uint64_t> replicas_made_ = 0;

    Pool workers_;
    RenderThread thread_;
};

}  // namespace diorama::server
