// The one thread that draws, with its own replica of each scene, so that a slow frame never delays a tick.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "protocol/support.hpp"
#include "server/metrics.hpp"
#include "server/render/renderer.hpp"

namespace diorama::server {

class Cut;

enum class ReplicaId : std::uint64_t {};

struct RendererStatus {
    std::vector<RenderDevice> devices{};
    /// The device in use, or the reason that there is none.
    Result<RenderDevice> device;
    std::size_t replicas = 0;
};

/// Any thread may call it, and only stop() blocks. The thread, and EGL, start when they are first needed.
class RenderThread {
public:
    struct Job {
        ReplicaId replica{};
        std::shared_ptr<Cut> cut{};
        SceneClock clock{};
        std::vector<Shot> shots{};
        /// Once this is false, nothing more is drawn. The cut is still applied, since later cuts build on it.
        std::function<bool()> wanted{};
        /// Called once, with raw images. It must be quick.
        std::function<void(Result<std::vector<Picture>>)> done{};
    };

    RenderThread(RendererOptions options, AssetLibrary& assets, Metrics& metrics);
    RenderThread(const RenderThread&) = delete;
    RenderThread& operator=(const RenderThread&) = delete;
    ~RenderThread();

    /// Fails if it is known that nothing can be drawn.
    [[nodiscard]] Status usable() const;
    /// Calls `done` once the renderer has opened, or failed to.
    void describe(std::function<void(const RendererStatus&)> done);

    /// Keeps the replica until the one job that must follow. Returns false if that job's cut must be a snapshot.
    bool reserve(ReplicaId id);
    void submit(Job job);
    /// Drops the replica, after the jobs that wait for it.
    void forget(ReplicaId id);
    /// Makes every request fail with `reason`, and waits for the shot that is being drawn.
    void stop(const Error& reason);

private:
    using Lock = std::unique_lock<std::mutex>;
    using Replicas = std::vector<std::unique_ptr<RenderReplica>>;

    struct Entry {
        /// Only the render thread touches it.
        std::unique_ptr<RenderReplica> replica{};
        /// It holds, or will hold, every cut that has been made for it.
        bool intact = false;
        std::size_t jobs = 0;
        Instant used{};
        bool forgotten = false;
    };

    void start_once();
    void run();
    std::unique_ptr<Renderer> open();
    void serve(Renderer& renderer);
    void run_job(Renderer& renderer, Job job);
    Result<std::vector<Picture>> draw(Renderer& renderer, std::unique_ptr<RenderReplica>& replica, Job& job);
    void count_work(const Renderer& renderer);
    Replicas take_unwanted(Instant now);
    [[nodiscard]] RendererStatus status() const;

    RendererOptions options_;
    AssetLibrary& assets_;
    Metrics& metrics_;
    RenderCounters counted_;

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Job> jobs_;
    std::map<ReplicaId, Entry> entries_;
    std::vector<RenderDevice> devices_;
    /// Empty until the renderer has opened, failed or stopped.
    std::optional<Result<RenderDevice>> device_;
    std::vector<std::function<void(const RendererStatus&)>> inquiries_;
    std::thread thread_;
};

}  // namespace diorama::server
