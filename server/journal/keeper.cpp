#include "server/journal/keeper.hpp"

#include "server/journal/checkpoint_encoder.hpp"
#include "server/journal/retention.hpp"
#include "server/journal/timeline.hpp"

namespace diorama::server::journal {
namespace {

/// History grows old in scenes that nobody opens, too.
constexpr std::chrono::hours sweep_interval{1};

Writes at_epoch(store::SceneUid scene, store::Epoch epoch, Writes writes) {
    if (!writes.empty()) writes.emplace(writes.begin(), store::AtEpoch{scene, epoch});
    return writes;
}

}  // namespace

struct Keeper::CheckpointJob {
    store::SceneUid scene{};
    Position position = 0;
    std::shared_ptr<Checkpoint> checkpoint;
    std::shared_ptr<CheckpointState> state;
    bool claimed = false;
    store::Epoch epoch = 0;
    std::optional<CheckpointEncoder> encoder{};
    /// Kept until they are committed.
    Writes writes{};
};

Keeper::Keeper(store::Store& store, const JournalOptions& options, Metrics& metrics)
    : store_{store},
      retention_{options.retention},
      metrics_{metrics},
      runtime_{*options.runtime},
      chores_{runtime_, options.retry_delay_max} {
    prune_all_after(sweep_interval);
}

void Keeper::checkpoint(store::SceneUid scene, Position position, std::shared_ptr<Checkpoint> checkpoint,
                        std::shared_ptr<CheckpointState> state) {
    auto job = std::make_shared<CheckpointJob>(CheckpointJob{scene, position, std::move(checkpoint), std::move(state)});
    chores_.add("write a checkpoint", [this, job]() -> Result<Progress> {
        if (!std::exchange(job->claimed, true)) writing_[job->scene] = job.get();
        const auto owner = writing_.find(job->scene);
        if (owner == writing_.end() || owner->second != job.get()) return Progress::done;

        auto progress = job->encoder ? advance(*job) : begin(*job);
        if (progress ? *progress == Progress::done : progress.error().code != Errc::unavailable) {
            writing_.erase(owner);
            job->state->busy = false;
        }
        return progress;
    });
}

Result<Keeper::Progress> Keeper::begin(CheckpointJob& job) {
    DIORAMA_LET(timeline, Timeline::open(store_, job.scene));
    DIORAMA_LET(newest, timeline.last_through(Series::checkpoints, store::last_position));
    const Position covered = newest ? newest->key.position : 0;
    if (covered >= job.position) return Progress::done;
    DIORAMA_LET(record, timeline.last_through(Series::journal, job.position));
    if (!record || record->key.position != job.position) return Progress::done;  // The scene is being purged.

    job.epoch = timeline.row().epoch;
    // An earlier try may have left parts behind.
    job.writes = at_epoch(job.scene, job.epoch, {store::DropEntries{{job.scene, Series::checkpoints, covered + 1}}});
    job.encoder.emplace(std::move(*job.checkpoint), Entry{.key = {job.scene, Series::checkpoints, job.position},
                                                          .revision = record->revision,
                                                          .time_us = record->time_us,
                                                          .journal_bytes = record->journal_bytes});
    std::ranges::move(job.encoder->next(), std::back_inserter(job.writes));
    return Progress::more;
}

Result<Keeper::Progress> Keeper::advance(CheckpointJob& job) {
    DIORAMA_TRY(store_.commit(job.writes));
    if (!job.encoder->finished()) {
        // Another owner in between might drop the parts that are written so far.
        job.writes = at_epoch(job.scene, job.epoch, job.encoder->next());
        return Progress::more;
    }
    job.state->weight_bytes = job.encoder->weight_bytes();
    metrics_.checkpoints.add();
    prune(job.scene);
    return Progress::done;
}

void Keeper::prune(store::SceneUid scene) {
    chores_.add("drop old history", [this, scene] { return prune_some(scene); });
}

Result<Keeper::Progress> Keeper::prune_some(store::SceneUid scene) {
    const auto hold = hold_history();
    const auto plan = [&]() -> Result<Writes> {
        DIORAMA_LET(timeline, Timeline::open(store_, scene));
        DIORAMA_LET(drops, next_expired(timeline, retention_, runtime_.time_us()));
        return at_epoch(scene, timeline.row().epoch, std::move(drops));
    };
    DIORAMA_LET(writes, plan());
    return commit_some(writes);
}

void Keeper::purge(store::SceneUid scene) {
    chores_.add("free the space of a deleted scene", [this, scene]() -> Result<Progress> {
        writing_.erase(scene);
        DIORAMA_TRY(store_.commit({}));
        DIORAMA_LET(writes, plan_purge(store_, scene));
        return commit_some(writes);
    });
}

void Keeper::settle() {
    chores_.add("take back a change that failed", [this]() -> Result<Progress> {
        DIORAMA_TRY(store_.commit({}));
        return Progress::done;
    });
}

Result<Keeper::Progress> Keeper::commit_some(const Writes& writes) {
    if (writes.empty()) return Progress::done;
    DIORAMA_TRY(store_.commit(writes));
    return Progress::more;
}

void Keeper::prune_all_after(std::chrono::seconds delay) {
    const auto sweep = [this]() -> Result<Progress> {
        DIORAMA_LET(snapshot, store_.read());
        DIORAMA_LET(rows, snapshot->scenes());
        for (const auto& row : rows) prune(row.uid);
        prune_all_after(sweep_interval);
        return Progress::done;
    };
    chores_.add("look for old history", sweep, delay);
}

}  // namespace diorama::server::journal
