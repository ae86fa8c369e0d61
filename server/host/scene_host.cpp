#include "server/host/scene_host.hpp"

#include <spdlog/spdlog.h>

#include "server/host/claims.hpp"

namespace diorama::server {
namespace {

class HostLease final : public SceneLease {
public:
    explicit HostLease(std::shared_ptr<SceneHost> host) : host_{std::move(host)} {}
    void post(std::function<void(SceneOwner&)> job) override { host_->post(std::move(job)); }
    void post_from(ConnectionId connection, std::function<void(SceneOwner&)> job) override {
        host_->post(std::move(job), connection);
    }

private:
    std::shared_ptr<SceneHost> host_;
};

}  // namespace

void SceneHost::hold_by(const Claims& claims, std::function<void()> on_fenced) {
    claims_ = &claims;
    on_fenced_ = std::move(on_fenced);
}

Status SceneHost::load(const StoredScene& scene, Storage& storage) {
    auto authority = std::make_unique<Authority>();
    // close() destroys the journal, which then calls no more.
    DIORAMA_LET(journal, storage.open(scene.uid, *authority, [this](const JournalStatus& status) {
        post([this, status](SceneOwner& owner) { owner.on_journal(status_ = status); });
    }));
    journal_ = std::move(journal);
    start(scene, std::move(authority));
    return {};
}

void SceneHost::begin_in_memory(const StoredScene& scene) { start(scene, std::make_unique<Authority>()); }

void SceneHost::start(const StoredScene& scene, std::unique_ptr<Authority> authority) {
    authority->scene().spread_with(pool_.spreader());
    authority->scene().update_worlds();
    if (prepare_) prepare_(scene, *authority);
    begin(std::make_unique<SceneOwner>(scene, protocol::Epoch{runtime_.new_id()}, std::move(authority), metrics_,
                                       runtime_.now()));
}

void SceneHost::begin(std::unique_ptr<SceneOwner> owner) {
    owner_ = std::move(owner);
    pool_.post([self = shared_from_this()] { self->run(); });
}

SharedLease SceneHost::new_lease() { return std::make_shared<HostLease>(shared_from_this()); }

bool SceneHost::enqueue(Job job, std::optional<ConnectionId> from) {
    const std::lock_guard lock{mutex_};
    jobs_.push(std::move(job), from);
    return !std::exchange(running_, true);
}

void SceneHost::post(Job job, std::optional<ConnectionId> from) {
    if (enqueue(std::move(job), from)) pool_.post([self = shared_from_this()] { self->run(); });
}

void SceneHost::run() {
    std::vector<Job> jobs;
    {
        const std::lock_guard lock{mutex_};
        jobs = jobs_.take_round();
    }
    advance();
    for (Job& job : jobs) {
        run_job(std::exchange(job, {}));
        advance();
    }
    finish_closing();
    arm_timer();

    const std::lock_guard lock{mutex_};
    gauges_ = owner_->gauges();
    unused_ = owner_->unused();
    running_ = !jobs_.empty();
    // To the back of the pool's queue, so that a busy scene cannot starve the others.
    if (running_) pool_.post([self = shared_from_this()] { self->run(); });
}

void SceneHost::run_job(const Job& job) {
    try {
        job(*owner_);
    } catch (const std::bad_alloc&) {
        // A batch may be half applied. Ending here keeps that from reaching the store or a client.
        assertion_failed("memory for a scene", __FILE__, __LINE__);
    } catch (const std::exception& thrown) {
        spdlog::error("scene {}: a job failed: {}", quote(owner_->info().name), quote(thrown.what()));
    }
}

void SceneHost::drop_if_lost() {
    if (closed_) return;
    if (status_.fenced) {
        drop(status_.failure.value_or(scene_moving()));
        on_fenced_();
    } else if (const auto held = claims_->check(); !held) {
        drop(held.error());
    }
}

void SceneHost::drop(const Error& reason) {
    owner_->close(reason);
    closed_ = true;
    journal_.reset();
    owner_->on_journal({.durable_records = status_.durable_records, .failure = reason});
}

void SceneHost::advance() {
    // This precedes every job, so none is served by a daemon that has only just been continued.
    if (claims_ != nullptr) drop_if_lost();
    const Instant now = runtime_.now();
    const std::size_t ticks = owner_->advance(now);
    feed_journal();
    if (ticks == 0) return;
    const double each_s = std::chrono::duration<double>{runtime_.now() - now}.count() / static_cast<double>(ticks);
    for (std::size_t tick = 0; tick < ticks; ++tick) metrics_.tick_time.observe(each_s);
}

void SceneHost::feed_journal() {
    auto records = owner_->take_records();
    if (records.empty() || !journal_) return;
    std::optional<Checkpoint> checkpoint;
    if (!closed_ && journal_->wants_checkpoint()) {
        checkpoint.emplace(owner_->authority().checkpoint());
        std::ranges::move(owner_->take_records(), std::back_inserter(records));
    }
    const std::int64_t time_us = runtime_.time_us();
    for (Record& record : records) record.time_us = time_us;
    if (journal_->append(std::move(records))) owner_->on_journal_lagging();
    if (!checkpoint) return;
    checkpoint->rest.time_us = time_us;
    journal_->checkpoint(std::move(*checkpoint));
}

void SceneHost::arm_timer() {
    const auto wake = owner_->next_wake();
    if (!wake || (armed_ && *armed_ <= *wake)) return;
    armed_ = wake;
    pool_.post_at(*wake, [weak = weak_from_this(), wake] {
        const auto self = weak.lock();
        if (!self) return;
        const auto disarm = [host = self.get(), wake](SceneOwner&) {
            if (host->armed_ == wake) host->armed_.reset();
        };
        if (self->enqueue(disarm)) self->run();
    });
}

void SceneHost::close(Closing how, Error reason, std::function<void(Status)> done) {
    post([this, how, reason = std::move(reason), done = std::move(done)](SceneOwner& owner) {
        if (how == Closing::if_unused && !owner.unused()) return done(Error{Errc::conflict, "the scene is in use"});
        on_closed_ = done;
        if (how == Closing::dropping) return drop(reason);
        owner.close(reason);
        closed_ = true;
    });
}

void SceneHost::finish_closing() {
    if (!on_closed_) return;
    const bool saved = !journal_ || status_.durable_records >= owner_->authority().record_count();
    if (!saved && !status_.failure) return;
    journal_.reset();
    std::exchange(on_closed_, {})(saved ? Status{} : *status_.failure);
}

SceneGauges SceneHost::gauges() const {
    const std::lock_guard lock{mutex_};
    return gauges_;
}

bool SceneHost::unused() const {
    const std::lock_guard lock{mutex_};
    return unused_;
}

}  // namespace diorama::server
