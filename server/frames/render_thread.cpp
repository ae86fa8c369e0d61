#include "server/frames/render_thread.hpp"

#include <spdlog/spdlog.h>

#include "server/frames/cut.hpp"
#include "server/frames/frame_limits.hpp"

namespace diorama::server {

RenderThread::RenderThread(RendererOptions options, AssetLibrary& assets, Metrics& metrics)
    : options_{std::move(options)}, assets_{assets}, metrics_{metrics} {}

RenderThread::~RenderThread() { stop({Errc::unavailable, "the server is stopping"}); }

Status RenderThread::usable() const {
    const Lock lock{mutex_};
    if (device_ && !*device_) return device_->error();
    return {};
}

RendererStatus RenderThread::status() const {
    return {devices_, device_.value_or(Error{Errc::unavailable, "the renderer has not started"}), entries_.size()};
}

void RenderThread::describe(std::function<void(const RendererStatus&)> done) {
    Lock lock{mutex_};
    if (!device_) {
        inquiries_.push_back(std::move(done));
        return start_once();
    }
    const RendererStatus present = status();
    lock.unlock();
    done(present);
}

bool RenderThread::reserve(ReplicaId id) {
    const Lock lock{mutex_};
    Entry& entry = entries_[id];
    ++entry.jobs;
    return std::exchange(entry.intact, true);
}

void RenderThread::submit(Job job) {
    Lock lock{mutex_};
    if (device_ && !*device_) {
        const Error reason = device_->error();
        lock.unlock();
        return job.done(reason);
    }
    jobs_.push_back(std::move(job));
    start_once();
    changed_.notify_one();
}

void RenderThread::forget(ReplicaId id) {
    const Lock lock{mutex_};
    if (const auto entry = entries_.find(id); entry != entries_.end()) entry->second.forgotten = true;
    changed_.notify_one();
}

void RenderThread::stop(const Error& reason) {
    {
        const Lock lock{mutex_};
        device_ = reason;
        changed_.notify_one();
    }
    if (thread_.joinable()) thread_.join();
}

void RenderThread::start_once() {
    if (!thread_.joinable()) thread_ = std::thread{[this] { run(); }};
}

void RenderThread::run() {
    const auto renderer = open();
    if (renderer) serve(*renderer);

    Lock lock{mutex_};
    const Error reason = status().device.error();
    const auto unserved = std::exchange(jobs_, {});
    const auto dropped = std::exchange(entries_, {});
    lock.unlock();
    for (const Job& job : unserved) job.done(reason);
}

std::unique_ptr<Renderer> RenderThread::open() {
    // Listing makes a context on each device, which would displace the one in use.
    auto devices = list_render_devices();
    auto renderer = Renderer::open(options_, assets_);
    if (renderer) {
        const RenderDevice& device = (*renderer)->device();
        spdlog::info("drawing frames with {}{}", quote(device.name), device.software ? ", in software" : "");
    } else {
        spdlog::error("no frames can be drawn: {}", renderer.error().message);
    }

    Lock lock{mutex_};
    if (devices) devices_ = std::move(*devices);
    if (!device_) device_ = renderer ? Result<RenderDevice>{(*renderer)->device()} : renderer.error();
    const auto inquiries = std::exchange(inquiries_, {});
    const RendererStatus present = status();
    lock.unlock();
    for (const auto& done : inquiries) done(present);
    return renderer ? std::move(*renderer) : nullptr;
}

void RenderThread::serve(Renderer& renderer) {
    constexpr auto sweep_interval = limits::render_replica_idle_time / 4;
    for (Lock lock{mutex_}; device_ && *device_;) {
        if (Replicas unwanted = take_unwanted(Instant::clock::now()); !unwanted.empty()) {
            lock.unlock();
            unwanted.clear();
            lock.lock();
        } else if (!jobs_.empty()) {
            Job job = std::move(jobs_.front());
            jobs_.pop_front();
            lock.unlock();
            run_job(renderer, std::move(job));
            lock.lock();
        } else if (entries_.empty()) {
            changed_.wait(lock);
        } else {
            changed_.wait_for(lock, sweep_interval);
        }
    }
}

RenderThread::Replicas RenderThread::take_unwanted(Instant now) {
    std::multimap<Instant, ReplicaId> oldest_first;
    for (const auto& [id, entry] : entries_) {
        if (entry.jobs == 0) oldest_first.emplace(entry.forgotten ? Instant::min() : entry.used, id);
    }
    Replicas unwanted;
    for (const auto& [used, id] : oldest_first) {
        if (entries_.size() <= limits::render_replicas && used > now - limits::render_replica_idle_time) break;
        unwanted.push_back(std::move(entries_.extract(id).mapped().replica));
    }
    return unwanted;
}

void RenderThread::run_job(Renderer& renderer, Job job) {
    Lock lock{mutex_};
    Entry& entry = entries_.at(job.replica);
    lock.unlock();

    auto pictures = [&]() -> Result<std::vector<Picture>> {
        try {
            return draw(renderer, entry.replica, job);
        } catch (const std::exception& thrown) {
            entry.replica.reset();
            return make_error(Errc::unavailable, "the frame could not be drawn: {}", thrown.what());
        }
    }();
    count_work(renderer);

    lock.lock();
    --entry.jobs;
    entry.used = Instant::clock::now();
    if (!entry.replica) entry.intact = false;
    lock.unlock();
    job.done(std::move(pictures));
}

Result<std::vector<Picture>> RenderThread::draw(Renderer& renderer, std::unique_ptr<RenderReplica>& replica, Job& job) {
    const bool snapshot = job.cut->is_snapshot();
    // A new one, so that a scene that has shrunk gives its memory back.
    if (snapshot) replica = renderer.make_replica();
    if (!replica) return Error{Errc::unavailable, "an earlier frame of this scene failed; try again"};
    if (auto applied = replica->apply(std::move(*job.cut).finish(), snapshot, job.clock); !applied) {
        replica.reset();
        return std::move(applied).error();
    }

    std::vector<Picture> pictures;
    for (const Shot& shot : job.shots) {
        DIORAMA_TRY(usable());
        if (job.wanted && !job.wanted()) return Error{Errc::expired, "nobody waits for the frame"};
        const Instant start = Instant::clock::now();
        DIORAMA_LET(picture, renderer.render(*replica, shot));
        metrics_.render_time.observe(std::chrono::duration<double>{Instant::clock::now() - start}.count());
        metrics_.frames_rendered.add();
        pictures.push_back(std::move(picture));
    }
    return pictures;
}

void RenderThread::count_work(const Renderer& renderer) {
    const RenderCounters before = std::exchange(counted_, renderer.counters());
    metrics_.draw_calls.add(counted_.draw_calls - before.draw_calls);
    metrics_.render_upload_bytes.add(counted_.uploaded_bytes - before.uploaded_bytes);
}

}  // namespace diorama::server
