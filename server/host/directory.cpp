#include "server/host/directory.hpp"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <diorama/limits.hpp>

#include "server/host/claims.hpp"
#include "server/host/scene_checks.hpp"
#include "server/host/scene_host.hpp"
#include "server/host/tally.hpp"

namespace diorama::server {
namespace {

Error stopping() { return {Errc::unavailable, "the server is stopping"}; }

SceneHost::Closing closing_for(Parting how) {
    if (how == Parting::idle) return SceneHost::Closing::if_unused;
    return how == Parting::lost ? SceneHost::Closing::dropping : SceneHost::Closing::saving;
}

class SceneDirectory final : public HomeDirectory {
public:
    SceneDirectory(const DirectoryOptions& options, Storage* storage, Metrics& metrics,
                   const std::vector<StoredScene>& stored)
        : options_{options},
          storage_{storage},
          claims_{options.claims},
          metrics_{metrics},
          runtime_{*options.runtime},
          scenes_{runtime_.start(Duty::scenes, options.threads)},
          workers_{runtime_.start(Duty::disk, options.threads)} {
        for (const StoredScene& scene : stored) entries_[scene.info.name] = {.scene = scene, .exists = true};
        if (storage) sweep_later();
    }
    // NOLINTNEXTLINE(bugprone-exception-escape): scenes that cannot be closed cannot be left running either
    ~SceneDirectory() override { static_cast<void>(stop()); }

    std::vector<SceneInfo> list() const override {
        const std::lock_guard lock{mutex_};
        std::vector<SceneInfo> scenes;
        for (const auto& [name, entry] : entries_) {
            if (entry.exists) scenes.push_back(entry.scene.info);
        }
        return scenes;
    }

    Result<std::vector<SceneInfo>> list_all() const override { return claims_ ? claims_->list() : list(); }

    Result<StoredScene> find(const std::string& name) const override {
        Lock lock{mutex_};
        const auto entry = entries_.find(name);
        if (entry != entries_.end() && entry->second.exists) return entry->second.scene;
        lock.unlock();
        return claims_ ? claims_->find(name) : no_such_scene(name);
    }

    std::vector<SceneReport> report() const override {
        const std::lock_guard lock{mutex_};
        std::vector<SceneReport> reports;
        for (const auto& [name, entry] : entries_) {
            if (entry.host) reports.push_back({name, entry.host->gauges()});
        }
        return reports;
    }

    std::vector<SharedLease> loaded() const override {
        const std::lock_guard lock{mutex_};
        std::vector<SharedLease> leases;
        for (const auto& [name, entry] : entries_) {
            if (entry.host) leases.push_back(entry.host->new_lease());
        }
        return leases;
    }

    void post_to_loaded(const std::function<void(SceneOwner&)>& job) override {
        const std::lock_guard lock{mutex_};
        for (auto& [name, entry] : entries_) {
            if (entry.host) {
                entry.host->post(job);
            } else if (entry.occupied) {
                entry.missed.push_back(job);
            }
        }
    }

    void create(SceneInfo info, std::shared_ptr<const Checkpoint> start, Done<Created> done) override {
        if (info.settings.tick_rate == 0) info.settings.tick_rate = options_.tick_rate;
        if (const auto valid = check_scene(info); !valid) return done(valid.error());
        info.settings.in_memory |= storage_ == nullptr;
        if (options_.manual_clock) info.settings.clock = ClockKind::manual;
        when_free(info.name, done, [=, this](Lock& lock, Entry* existing) {
            if (existing) return answer(lock, done, Created{existing->scene.info});
            if (const auto room = check_room(); !room) return answer(lock, done, room.error());
            const StoredScene scene{info, protocol::SceneUid{runtime_.new_id()}};
            occupy(entries_[info.name] = {.scene = scene});
            workers_->post([=, this] { done(build(scene, start.get())); });
        });
    }

    void open(std::string name, std::optional<SceneSettings> settings, Done<SharedLease> done) override {
        when_free(name, done, [=, this](Lock& lock, Entry* entry) {
            if (entry && entry->host) return answer(lock, done, lease(*entry));
            if (entry) {
                occupy(*entry);
                return workers_->post([this, done, scene = entry->scene] { done(load(scene)); });
            }
            if (!settings) return answer(lock, done, no_such_scene(name));
            lock.unlock();
            create({name, *settings}, nullptr, [=, this](const Result<Created>& created) {
                created ? open(name, {}, done) : done(created.error());
            });
        });
    }

    void remove(std::string name, protocol::SceneUid only, std::function<void(Status)> done) override {
        when_free(name, done, [=, this](Lock& lock, Entry* entry) {
            if (!entry || (only != protocol::SceneUid{} && only != entry->scene.uid)) {
                return answer(lock, done, no_such_scene(name));
            }
            occupy(*entry);
            workers_->post([this, done, scene = entry->scene, host = entry->host] { erase(scene, host, done); });
        });
    }

    void own(std::string name, std::function<void(Status)> done) override {
        when_free(name, done, [done](Lock& lock, Entry* /*entry*/) { answer(lock, done, Status{}); });
    }

    void give_up(Parting how, const Error& reason, std::function<void(Status)> done) override {
        std::vector<std::string> names;
        Lock lock{mutex_};
        names.reserve(entries_.size());
        for (const auto& [name, entry] : entries_) names.push_back(name);
        lock.unlock();
        const auto parted = tally(names.size(), std::move(done));
        for (const std::string& name : names) give_up_one(name, how, reason, parted);
    }

    void work(std::function<void()> job) override { workers_->post(std::move(job)); }

    Status stop() override {
        Lock lock{mutex_};
        if (std::exchange(stopping_, true)) return {};
        while (occupied_ != 0) runtime_.wait(all_free_, lock);
        Status outcome;
        for (auto& [name, entry] : entries_) {
            if (!entry.host) continue;
            occupy(entry);
            entry.host->close(SceneHost::Closing::saving, stopping(), [&, name = name](Status saved) {
                if (!saved) spdlog::error("scene {} was not saved whole: {}", quote(name), saved.error().message);
                release(name, [&](Entry&) {
                    if (!saved) outcome = std::move(saved);
                });
            });
        }
        while (occupied_ != 0) runtime_.wait(all_free_, lock);
        lock.unlock();
        workers_->stop();
        scenes_->stop();
        return outcome;
    }

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Entry {
        StoredScene scene;
        /// False while it is being created or deleted. An entry that is free exists.
        bool exists = false;
        /// While it is being created, loaded, unloaded or deleted, other requests for it wait.
        bool occupied = false;
        std::vector<std::function<void()>> waiting{};
        std::shared_ptr<SceneHost> host{};
        /// What was posted to the loaded scenes while this one was loading.
        std::vector<SceneHost::Job> missed{};
        std::weak_ptr<SceneLease> lease{};
        std::optional<Instant> idle_since{};
    };

    using Act = std::function<void(Lock&, Entry*)>;

    /// Calls `act` with the lock held, and with the scene's entry if there is one, once nothing is being done to it.
    template <class Reply>
    void when_free(const std::string& name, const Reply& done, const Act& act, bool may_claim = true) {
        Lock lock{mutex_};
        if (stopping_) return answer(lock, done, stopping());
        const auto found = entries_.find(name);
        if (found == entries_.end()) return claims_ && may_claim ? claim(name, done, act) : act(lock, nullptr);
        if (!found->second.occupied) return act(lock, &found->second);
        found->second.waiting.emplace_back([=, this] { when_free(name, done, act, may_claim); });
    }

    template <class Reply>
    void claim(const std::string& name, const Reply& done, const Act& act) {
        occupy(entries_[name]);
        workers_->post([=, this] {
            const auto claimed = claims_->claim(name);
            release(name, [&](Entry& entry) {
                entry.exists = static_cast<bool>(claimed);
                if (claimed) entry.scene = *claimed;
            });
            if (!claimed && claimed.error().code != Errc::not_found) return done(claimed.error());
            when_free(name, done, act, static_cast<bool>(claimed));
        });
    }

    Status check_room() const {
        if (claims_) DIORAMA_TRY(claims_->check_room());
        return check_limit(entries_.size() + 1, limits::scenes, "scenes");
    }

    static void answer(Lock& lock, const auto& done, auto outcome) {
        lock.unlock();
        done(std::move(outcome));
    }

    void occupy(Entry& entry) {
        entry.occupied = true;
        ++occupied_;
    }

    void release(const std::string& name, const std::function<void(Entry&)>& update) {
        Lock lock{mutex_};
        Entry& entry = entries_.at(name);
        update(entry);
        for (auto& job : std::exchange(entry.missed, {})) {
            if (entry.host) entry.host->post(std::move(job));
        }
        entry.occupied = false;
        const auto waiting = std::exchange(entry.waiting, {});
        if (!entry.exists) entries_.erase(name);
        if (--occupied_ == 0) all_free_.notify_all();
        lock.unlock();
        for (const auto& request : waiting) request();
    }

    static SharedLease lease(Entry& entry) {
        auto lease = entry.lease.lock();
        if (!lease) entry.lease = lease = entry.host->new_lease();
        entry.idle_since.reset();
        return lease;
    }

    std::shared_ptr<SceneHost> make_host(const std::string& name) {
        auto host = std::make_shared<SceneHost>(runtime_, *scenes_, metrics_, options_.prepare);
        if (claims_) {
            host->hold_by(*claims_,
                          [this, name] { give_up_one(name, Parting::lost, scene_moving(), [](const Status&) {}); });
        }
        return host;
    }

    /// A cluster must know the name even of a scene that is in memory.
    [[nodiscard]] bool has_row(const StoredScene& scene) const { return claims_ || !scene.info.settings.in_memory; }

    Result<Created> build(const StoredScene& scene, const Checkpoint* start) {
        DIORAMA_ASSERT(start == nullptr || !scene.info.settings.in_memory);
        const auto host = scene.info.settings.in_memory ? make_host(scene.info.name) : nullptr;
        Status built = has_row(scene) ? storage_->create(scene, start) : Status{};
        // Another daemon was quicker.
        if (claims_ && !built && built.error().code == Errc::conflict) built = scene_moving();
        if (built && host) host->begin_in_memory(scene);
        // Otherwise all the forks of a scene would run where it does.
        const bool set_free = claims_ && built && start;
        if (set_free) claims_->release(scene, false);
        release(scene.info.name, [&](Entry& entry) {
            entry.exists = built && !set_free;
            entry.host = host;
        });
        if (!built) return built.error();
        spdlog::debug("created scene {}", quote(scene.info.name));
        return Created{scene.info, true};
    }

    Result<SharedLease> load(const StoredScene& scene) {
        const auto host = make_host(scene.info.name);
        const Status loaded = host->load(scene, *storage_);
        SharedLease held;
        release(scene.info.name, [&](Entry& entry) {
            if (!loaded) return;
            entry.host = host;
            held = lease(entry);
        });
        if (loaded) return held;
        spdlog::error("cannot load scene {}: {}", quote(scene.info.name), loaded.error().message);
        return loaded.error();
    }

    void erase(const StoredScene& scene, const std::shared_ptr<SceneHost>& host,
               const std::function<void(Status)>& done) {
        // The store goes first, so that a failure there leaves the scene running.
        const Status erased = has_row(scene) ? storage_->remove(scene.uid) : Status{};
        const auto finish = [this, erased, done, name = scene.info.name, uid = scene.uid](const Status& /*closed*/) {
            if (erased && options_.on_deleted) options_.on_deleted(uid);
            if (erased) spdlog::info("deleted scene {}", quote(name));
            release(name, [&](Entry& entry) { entry.exists = !erased; });
            done(erased);
        };
        if (!erased || !host) return finish({});
        {
            // Before its clients hear of it, so that none of them can still find it in the list.
            const std::lock_guard lock{mutex_};
            entries_.at(scene.info.name).exists = false;
        }
        host->close(SceneHost::Closing::dropping,
                    make_error(Errc::not_found, "the scene {} was deleted", quote(scene.info.name)), finish);
    }

    void sweep_later() {
        using std::chrono::milliseconds;
        const auto interval = std::clamp(options_.idle_time / 4, milliseconds{10}, milliseconds{10'000});
        workers_->post_at(runtime_.now() + interval, [this] {
            sweep(runtime_.now());
            sweep_later();
        });
    }

    void sweep(Instant now) {
        const std::lock_guard lock{mutex_};
        if (stopping_) return;
        for (auto& [name, entry] : entries_) {
            if ((!entry.host && !claims_) || entry.occupied || entry.scene.info.settings.in_memory) continue;
            if (!entry.lease.expired() || (entry.host && !entry.host->unused())) {
                entry.idle_since.reset();
            } else if (!entry.idle_since) {
                entry.idle_since = now;
            } else if (now - *entry.idle_since >= options_.idle_time) {
                unload(entry, Parting::idle, {Errc::unavailable, "the scene was unloaded"}, [](const Status&) {});
            }
        }
    }

    void give_up_one(const std::string& name, Parting how, const Error& reason,
                     const std::function<void(Status)>& done) {
        const auto part = [=, this](Lock& lock, Entry* entry) {
            if (!entry) return answer(lock, done, Status{});
            if (how == Parting::lost) metrics_.scenes_lost.add();
            unload(*entry, how, reason, done);
        };
        when_free(name, done, part, false);
    }

    void unload(Entry& entry, Parting how, const Error& reason, const std::function<void(Status)>& done) {
        occupy(entry);
        entry.idle_since.reset();
        const bool was_running = entry.host && how == Parting::handed_over;
        const auto finish = [=, this, scene = entry.scene](const Status& closed) {
            const bool in_use = !closed && closed.error().code == Errc::conflict;
            if (!in_use) spdlog::debug("unloaded scene {}", quote(scene.info.name));
            if (!in_use && claims_ && how != Parting::lost) claims_->release(scene, was_running);
            release(scene.info.name, [&](Entry& closing) {
                if (!in_use) closing.host.reset();
                closing.exists = in_use || !claims_;
            });
            done(closed);
        };
        const auto on_closed = [this, finish](const Status& closed) { workers_->post([=] { finish(closed); }); };
        entry.host ? entry.host->close(closing_for(how), reason, on_closed) : on_closed({});
    }

    DirectoryOptions options_;
    Storage* storage_;
    Claims* claims_;
    Metrics& metrics_;
    Runtime& runtime_;
    std::unique_ptr<Executor> scenes_;
    std::unique_ptr<Executor> workers_;

    mutable std::mutex mutex_;
    std::map<std::string, Entry> entries_;
    std::size_t occupied_ = 0;
    std::condition_variable all_free_;
    bool stopping_ = false;
};

}  // namespace

Result<std::unique_ptr<HomeDirectory>> Directory::start(const DirectoryOptions& options, Storage* storage,
                                                        Metrics& metrics) {
    DIORAMA_LET(stored, storage && !options.claims ? storage->list() : std::vector<StoredScene>{});
    return std::unique_ptr<HomeDirectory>{std::make_unique<SceneDirectory>(options, storage, metrics, stored)};
}

}  // namespace diorama::server
