#include "server/relay/mirrors.hpp"

#include <spdlog/spdlog.h>

#include <latch>
#include <mutex>

#include "server/host/scene_host.hpp"
#include "server/mirror/mirror.hpp"
#include "server/relay/cluster_lines.hpp"

namespace diorama::server {
namespace {

Error relay_stopping() { return {Errc::unavailable, "the server is stopping"}; }

class Mirrors final : public Directory {
public:
    Mirrors(const DirectoryOptions& options, Directory& scenes, Cluster& cluster, Metrics& metrics)
        : runtime_{*options.runtime},
          idle_time_{options.idle_time},
          scenes_{scenes},
          cluster_{cluster},
          metrics_{metrics},
          threads_{runtime_.start(Duty::scenes, options.threads)} {
        sweep_later();
    }
    // NOLINTNEXTLINE(bugprone-exception-escape): mirrors that cannot be closed cannot be left running either
    ~Mirrors() override { static_cast<void>(stop()); }

    std::vector<SceneInfo> list() const override { return scenes_.list(); }
    Result<std::vector<SceneInfo>> list_all() const override { return scenes_.list_all(); }
    Result<StoredScene> find(const std::string& name) const override { return scenes_.find(name); }
    std::vector<SceneReport> report() const override { return scenes_.report(); }
    std::vector<SharedLease> loaded() const override { return scenes_.loaded(); }
    void post_to_loaded(const std::function<void(SceneOwner&)>& job) override { scenes_.post_to_loaded(job); }
    void create(SceneInfo scene, std::shared_ptr<const Checkpoint> start, Done<Created> done) override {
        scenes_.create(std::move(scene), std::move(start), std::move(done));
    }
    void remove(std::string name, protocol::SceneUid only, std::function<void(Status)> done) override {
        scenes_.remove(std::move(name), only, std::move(done));
    }
    void work(std::function<void()> job) override { scenes_.work(std::move(job)); }

    void open(std::string name, std::optional<SceneSettings> /*create*/, Done<SharedLease> done) override {
        const SharedLease lease = take_lease(name);
        if (!lease) return done(relay_stopping());
        lease->post([lease, done = std::move(done)](SceneOwner& mirror) {
            static_cast<Mirror&>(mirror).when_ready(
                [lease, done](const Status& ready) { ready ? done(lease) : done(ready.error()); });
        });
    }

    Status stop() override {
        std::unique_lock lock{mutex_};
        if (std::exchange(stopping_, true)) return {};
        const auto entries = std::exchange(entries_, {});
        lock.unlock();
        const auto open = std::make_shared<std::latch>(static_cast<std::ptrdiff_t>(entries.size()));
        for (const auto& [name, entry] : entries) {
            entry.host->close(SceneHost::Closing::dropping, relay_stopping(),
                              [open](const Status&) { open->count_down(); });
        }
        open->wait();
        threads_->stop();
        return {};
    }

private:
    struct Entry {
        std::shared_ptr<SceneHost> host;
        std::weak_ptr<SceneLease> lease;
        std::optional<Instant> idle_since;
    };

    /// Null once it is stopping.
    SharedLease take_lease(const std::string& name) {
        const std::lock_guard lock{mutex_};
        if (stopping_) return nullptr;
        Entry& entry = entries_[name];
        if (!entry.host) entry.host = start_mirror(name);
        entry.idle_since.reset();
        SharedLease lease = entry.lease.lock();
        if (!lease) entry.lease = lease = entry.host->new_lease();
        return lease;
    }

    std::shared_ptr<SceneHost> start_mirror(const std::string& name) {
        auto host = std::make_shared<SceneHost>(runtime_, *threads_, metrics_, nullptr);
        const auto post = [weak = std::weak_ptr{host}](std::function<void()> job) {
            if (const auto living = weak.lock()) living->post([job = std::move(job)](SceneOwner&) { job(); });
        };
        auto mirror = std::make_unique<Mirror>(Mirror::Source{name, cluster_.key(), dial_owner(cluster_, post)},
                                               protocol::Epoch{runtime_.new_id()}, metrics_, runtime_.now());
        mirror->observe([this, &mirror = *mirror, host = host.get()] {
            if (mirror.closed()) forget(mirror, host);
            return !mirror.closed();
        });
        metrics_.followed_scenes.add(1);
        host->begin(std::move(mirror));
        return host;
    }

    void forget(const Mirror& mirror, const SceneHost* host) {
        spdlog::debug("stopped following scene {}: {}", quote(mirror.info().name), mirror.closed()->message);
        metrics_.followed_scenes.add(-1);
        const std::lock_guard lock{mutex_};
        const auto entry = entries_.find(mirror.info().name);
        if (entry != entries_.end() && entry->second.host.get() == host) entries_.erase(entry);
    }

    void sweep_later() {
        using std::chrono::milliseconds;
        threads_->post_at(runtime_.now() + std::clamp(idle_time_ / 4, milliseconds{10}, milliseconds{10'000}), [this] {
            sweep(runtime_.now());
            sweep_later();
        });
    }

    void sweep(Instant now) {
        const std::lock_guard lock{mutex_};
        for (auto next = entries_.begin(); next != entries_.end();) {
            Entry& entry = next->second;
            if (entry.lease.expired() && !entry.idle_since) entry.idle_since = now;
            if (!entry.idle_since || now - *entry.idle_since < idle_time_) {
                ++next;
                continue;
            }
            entry.host->close(SceneHost::Closing::dropping, {Errc::unavailable, "nobody uses it"},
                              [](const Status&) {});
            next = entries_.erase(next);
        }
    }

    Runtime& runtime_;
    std::chrono::milliseconds idle_time_;
    Directory& scenes_;
    Cluster& cluster_;
    Metrics& metrics_;

    std::mutex mutex_;
    std::map<std::string, Entry> entries_;
    bool stopping_ = false;
    std::unique_ptr<Executor> threads_;
};

}  // namespace

std::unique_ptr<Directory> follow_scenes(const DirectoryOptions& options, Directory& scenes, Cluster& cluster,
                                         Metrics& metrics) {
    return std::make_unique<Mirrors>(options, scenes, cluster, metrics);
}

}  // namespace diorama::server
