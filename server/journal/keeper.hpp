// Writes checkpoints and drops old history, in the background and in small commits.
#pragma once

#include <atomic>
#include <unordered_map>

#include "server/journal/chores.hpp"
#include "server/journal/journal.hpp"
#include "server/store/store.hpp"

namespace diorama::server::journal {

/// What an open scene knows of its checkpoints.
struct CheckpointState {
    std::atomic<bool> busy = false;
    /// Of the last one that was completed.
    std::atomic<std::size_t> weight_bytes = 0;
};

/// Any thread may call it, and no call waits for the disk.
class Keeper {
public:
    Keeper(store::Store& store, const JournalOptions& options, Metrics& metrics);
    Keeper(const Keeper&) = delete;
    Keeper& operator=(const Keeper&) = delete;
    ~Keeper() { chores_.stop(); }

    /// The record at `position` must be durable. It takes over from a checkpoint of the scene that is not finished.
    void checkpoint(store::SceneUid scene, store::Position position, std::shared_ptr<Checkpoint> checkpoint,
                    std::shared_ptr<CheckpointState> state);
    void prune(store::SceneUid scene);
    /// Frees the space of a scene that is not live.
    void purge(store::SceneUid scene);
    /// Commits nothing, until that succeeds.
    void settle();

    [[nodiscard]] std::unique_lock<std::mutex> hold_history() { return std::unique_lock{history_mutex_}; }

private:
    using Progress = Chores::Progress;
    struct CheckpointJob;

    Result<Progress> begin(CheckpointJob& job);
    Result<Progress> advance(CheckpointJob& job);
    Result<Progress> prune_some(store::SceneUid scene);
    Result<Progress> commit_some(const std::vector<store::Write>& writes);
    void prune_all_after(std::chrono::seconds delay);

    store::Store& store_;
    Retention retention_;
    Metrics& metrics_;
    Runtime& runtime_;
    std::mutex history_mutex_;
    /// The one job that may write each scene's next checkpoint. Only chores use it.
    std::unordered_map<store::SceneUid, const CheckpointJob*> writing_;
    Chores chores_;
};

}  // namespace diorama::server::journal
