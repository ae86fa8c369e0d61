#include "server/owner/scene_owner.hpp"

#include <diorama/limits.hpp>

#include "server/owner/confined_view.hpp"
#include "server/owner/peer.hpp"

namespace diorama::server {
namespace {

constexpr std::chrono::seconds motion_interval{1};
/// Nothing else happens in a scene during a step, so one gets about as much work as a batch.
constexpr std::size_t step_work = limits::batch_steps;

Error store_failure(const Error& cause, std::string_view consequence) {
    return make_error(Errc::unavailable, "{}, because the store cannot be written: {}", consequence, cause.message);
}

Error not_yet_stored(const Error& cause) {
    return store_failure(cause, "the change is applied, and will be lost if the server stops before it can be stored");
}

}  // namespace

SceneOwner::SceneOwner(StoredScene scene, protocol::Epoch epoch, std::unique_ptr<Authority> authority, Metrics& metrics,
                       Instant now)
    : scene_{std::move(scene)},
      epoch_{epoch},
      authority_{std::move(authority)},
      metrics_{metrics},
      extensions_{*authority_, [this] { return writable(); }},
      ticks_{now, scene_.info.settings.tick_rate},
      publisher_{authority_->editor(), authority_->events(), metrics, ticks_.midway_before(ticks_.next())},
      now_{now},
      room_{std::make_unique<Room>(*authority_)} {
    authority_->start(info().settings.in_memory ? Authority::Keeping::nothing : Authority::Keeping::records);
    authority_->destroy_strays();
    flushed_ = authority_->revision();
}

SceneOwner::~SceneOwner() = default;

void SceneOwner::become_copy_of(StoredScene scene) {
    scene_ = std::move(scene);
    is_copy_ = true;
}

Status SceneOwner::check_reached(Revision revision) const {
    const Revision present = authority_->revision();
    if (revision <= present) return {};
    return invalid_field("at_least", fmt::format("is {}, and the scene is only at {}", raw(revision), raw(present)));
}

SceneGauges SceneOwner::gauges() const {
    SceneGauges gauges{.nodes = authority_->scene().state().node_count,
                       .clients = peers_.size(),
                       .subscribers = subscribers_,
                       .revision = raw(authority_->revision())};
    if (slowest_) gauges.lag_revisions = gauges.revision - raw(*slowest_);
    return gauges;
}

bool SceneOwner::must_wait() const {
    return !closed_ && !journal_.failure && (journal_.lagging || !authority_->can_advance());
}

Status SceneOwner::writable() const {
    if (closed_) return *closed_;
    if (is_copy_) return Error{Errc::unsupported, "this daemon holds only a copy of the scene"};
    if (journal_.failure) return store_failure(*journal_.failure, "changes are refused");
    if (must_wait()) return Error{Errc::unavailable, "the store is behind; try again shortly"};
    return {};
}

void SceneOwner::when_writable(std::function<void(Status)> work) {
    if (!must_wait() && waiting_writes_.empty()) return work(writable());
    waiting_writes_.push_back(std::move(work));
}

void SceneOwner::after_records(std::function<void(Status)> done) {
    if (all_durable()) return done({});
    if (closed_) return done(*closed_);
    if (journal_.failure) return done(not_yet_stored(*journal_.failure));
    waiting_for_disk_.emplace_back(authority_->record_count(), std::move(done));
}

void SceneOwner::when_durable(std::function<void(Status)> done) {
    when_writable([this, done = std::move(done)](const Status& possible) {
        if (!possible) return done(possible);
        authority_->cut_motion();
        after_records(done);
    });
}

void SceneOwner::write(Write work, Written done) {
    when_writable([this, work = std::move(work), done = std::move(done)](const Status& possible) {
        auto receipt = possible ? work(*authority_) : possible.error();
        if (!receipt) return done(std::move(receipt));
        after_records([done, receipt = std::move(receipt)](const Status& stored) mutable {
            done(stored ? std::move(receipt) : stored.error());
        });
    });
}

void SceneOwner::apply(Batch commands, BatchOrigin origin, Written done) {
    if (origin.transient && authority_->can_advance() && !journal_.failure && !closed_ && !is_copy_) {
        return done(run_batch(commands, origin));
    }
    write([this, commands = std::move(commands),
           origin = std::move(origin)](Authority&) { return run_batch(commands, origin); },
          std::move(done));
}

void SceneOwner::step(protocol::Step step, Written done, Rights rights) {
    write([this, step, rights](Authority&) { return run_step(step, rights); }, std::move(done));
}

Result<Receipt> SceneOwner::run_batch(const Batch& commands, const BatchOrigin& origin) {
    auto receipt = authority_->apply(commands, origin);
    (receipt ? metrics_.batches_applied : metrics_.batches_refused).add();
    return receipt;
}

Result<Receipt> SceneOwner::run_step(const protocol::Step& step, const Rights& rights) {
    DIORAMA_TRY(authority_->check_writer(rights));
    if (rights.confined()) return Error{Errc::forbidden, "a confined token cannot step the scene's clock"};
    const double dt = step.dt.value_or(1 / info().settings.tick_rate);
    if (!std::isfinite(dt) || dt < 0) return invalid_field("dt", "must be finite, and not negative");
    DIORAMA_TRY(check_limit(step.ticks, limits::step_ticks, "ticks in one step"));
    if (flushes_on_ticks()) {
        return Error{Errc::conflict, "the scene runs in real time; pause its clock before stepping it"};
    }
    if (const std::size_t load = authority_->scheduler().load(); step.ticks > 1 && load * step.ticks > step_work) {
        return make_error(Errc::limit_exceeded, "so much is running that one step can have at most {} ticks",
                          std::max<std::size_t>(1, step_work / load));
    }
    for (std::uint32_t tick = 0; tick < step.ticks; ++tick) {
        if (!authority_->can_advance()) {
            return make_error(Errc::unavailable, "the store is behind, so only {} of the ticks were run", tick);
        }
        authority_->tick(dt);
        authority_->trim();
    }
    authority_->cut_motion();
    tell_clock();
    return Receipt{.revision = authority_->revision()};
}

void SceneOwner::tell_clock() {
    for (const auto& [id, peer] : peers_) peer->subscriber.tell_clock();
    flush_wanted_ = true;
}

void SceneOwner::on_journal(const JournalStatus& status) {
    journal_ = status;
    authority_->on_durable(status.durable_records);
    while (!waiting_for_disk_.empty()) {
        const bool stored = waiting_for_disk_.front().first <= status.durable_records;
        if (!stored && !status.failure) break;
        const auto done = std::move(waiting_for_disk_.front().second);
        waiting_for_disk_.pop_front();
        done(stored ? Status{} : not_yet_stored(*status.failure));
    }
    for (auto& [id, peer] : peers_) acknowledge_durable(*peer);
    resume_waiting();
}

void SceneOwner::resume_waiting() {
    while (!waiting_writes_.empty() && !must_wait()) {
        const auto work = std::move(waiting_writes_.front());
        waiting_writes_.pop_front();
        work(writable());
    }
    for (auto& [id, peer] : peers_) serve_waiting(*peer);
}

bool SceneOwner::flushes_on_ticks() const {
    return info().settings.clock == ClockKind::realtime && !authority_->clock().paused && !is_copy_;
}

bool SceneOwner::animated() const { return flushes_on_ticks() && !authority_->scheduler().idle(); }

bool SceneOwner::may_cut_motion() const { return authority_->has_motion() && !journal_.lagging && !journal_.failure; }

std::size_t SceneOwner::run_ticks(std::size_t due) {
    const double period_s = 1 / info().settings.tick_rate;
    if (!animated()) {
        if (flushes_on_ticks()) authority_->skip(period_s * static_cast<double>(due));
        return 0;
    }
    std::size_t ran = 0;
    for (; ran < std::min(due, limits::catch_up_ticks) && authority_->can_advance() && flushes_on_ticks(); ++ran) {
        authority_->tick(period_s);
    }
    if (due > 1) metrics_.tick_overruns.add();
    metrics_.ticks_dropped.add(due - ran);
    return ran;
}

std::size_t SceneOwner::advance(Instant now) {
    now_ = now;
    if (closed_) return 0;
    room_->locks.expire(now);
    if (authority_->can_advance()) authority_->destroy_strays();
    const std::size_t due = ticks_.take_due(now);
    const std::size_t ran = due > 0 ? run_ticks(due) : 0;

    flush_wanted_ |= authority_->revision() != flushed_ || publisher_.due(now);
    if (flush_now_ || (flush_wanted_ && (due > 0 || !flushes_on_ticks()))) flush();
    send_rosters();

    if (!may_cut_motion()) {
        motion_due_.reset();
    } else if (!motion_due_) {
        // Between two ticks, where it delays neither.
        motion_due_ = ticks_.midway_before(now + motion_interval);
    } else if (now >= *motion_due_) {
        authority_->cut_motion();
        motion_due_.reset();
    }
    return ran;
}

std::optional<Instant> SceneOwner::next_wake() const {
    if (closed_) return std::nullopt;
    Instant wake = next_collaboration_wake().value_or(Instant::max());
    if (motion_due_) wake = std::min(wake, *motion_due_);
    const auto flush_due = animated() || flush_wanted_ ? ticks_.next() : publisher_.next_due();
    if (flush_due) wake = std::min(wake, *flush_due);
    return wake == Instant::max() ? std::nullopt : std::optional{wake};
}

void SceneOwner::flush() {
    flush_now_ = flush_wanted_ = false;
    flushed_ = authority_->revision();
    slowest_.reset();
    publisher_.begin({flushed_, authority_->clock(), authority_->clock_revision(), now_});
    for (auto& [id, peer] : peers_) {
        if (!peer->link) continue;
        if (const auto& view = peer->subscriber.view(); view && view->confined) {
            if (auto inside = narrowed(authority_->scene(), *view, peer->rights))
                peer->subscriber.watch(std::move(*inside));
        }
        if (auto delta = publisher_.delta_for(peer->subscriber)) peer->replies.push_back(std::move(*delta));
        send_replies(*peer);
        const auto revision = peer->subscriber.revision();
        if (revision && *revision < slowest_.value_or(flushed_)) slowest_ = revision;
    }
    publisher_.end();
    tell_observers();
    authority_->trim();
}

void SceneOwner::tell_observers() {
    std::erase_if(observers_, [](const auto& observer) { return !observer(); });
}

bool SceneOwner::unused() const {
    return peers_.empty() && !animated() && extensions_.empty() && waiting_writes_.empty() && all_durable() &&
           !journal_.failure;
}

void SceneOwner::close(Error reason) {
    if (closed_) return;
    flush();
    closed_ = std::move(reason);
    for (auto& [id, peer] : peers_) fail(*peer, *closed_);
    if (authority_->can_advance()) authority_->destroy_strays();
    resume_waiting();
    tell_observers();
    authority_->finish();
}

}  // namespace diorama::server
