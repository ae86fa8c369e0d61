// Runs one loaded scene: it gives its owner a thread, the time and a journal.
#pragma once

#include <mutex>

#include "server/host/directory.hpp"
#include "server/host/fair_queue.hpp"
#include "server/owner/scene_owner.hpp"
#include "server/runtime/runtime.hpp"

namespace diorama::server {

/// Any thread may call it. Its jobs run one at a time, in order.
class SceneHost : public std::enable_shared_from_this<SceneHost> {
public:
    using Job = std::function<void(SceneOwner&)>;

    using Prepare = std::function<void(const StoredScene&, Authority&)>;

    enum class Closing : std::uint8_t {
        if_unused,  ///< Fails with `conflict` if the scene is in use after all.
        saving,     ///< Waits until the store has everything, or has failed.
        dropping,   ///< Waits for nothing.
    };

    SceneHost(Runtime& runtime, Executor& pool, Metrics& metrics, Prepare prepare)
        : runtime_{runtime}, pool_{pool}, metrics_{metrics}, prepare_{std::move(prepare)} {}

    /// In a cluster, before all else. The scene closes by itself, with nothing more stored, as soon as `claims` fails
    /// its check or an append is fenced. `on_fenced` must not block.
    void hold_by(const Claims& claims, std::function<void()> on_fenced);

    /// The first call is one of these three. The first takes as long as the scene is large.
    Status load(const StoredScene& scene, Storage& storage);
    void begin_in_memory(const StoredScene& scene);
    void begin(std::unique_ptr<SceneOwner> owner);

    [[nodiscard]] SharedLease new_lease();

    /// The jobs `from` one connection run in order, and take turns with the others.
    void post(Job job, std::optional<ConnectionId> from = {});
    /// Once it has closed, the journal is gone, and jobs find an owner that refuses writes.
    void close(Closing how, Error reason, std::function<void(Status)> done);

    /// As of the last job or tick.
    [[nodiscard]] SceneGauges gauges() const;
    [[nodiscard]] bool unused() const;

private:
    void start(const StoredScene& scene, std::unique_ptr<Authority> authority);
    /// Returns true if the caller must now see that run() is called.
    bool enqueue(Job job, std::optional<ConnectionId> from = {});
    void run();
    void run_job(const Job& job);
    void advance();
    void drop(const Error& reason);
    void drop_if_lost();
    void feed_journal();
    void finish_closing();
    void arm_timer();

    Runtime& runtime_;
    Executor& pool_;
    Metrics& metrics_;
    Prepare prepare_;
    const Claims* claims_ = nullptr;
    std::function<void()> on_fenced_;

    mutable std::mutex mutex_;
    FairQueue<Job> jobs_;
    /// It starts true, so that no job runs before there is an owner.
    bool running_ = true;
    SceneGauges gauges_;
    bool unused_ = false;

    // Only for whoever is running.
    std::unique_ptr<SceneOwner> owner_;
    std::unique_ptr<SceneJournal> journal_;
    JournalStatus status_;
    std::optional<Instant> armed_;
    bool closed_ = false;
    std::function<void(Status)> on_closed_;
};

}  // namespace diorama::server
