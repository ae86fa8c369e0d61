// What scenes need of a store.
#pragma once

#include <functional>
#include <memory>

#include "server/owner/record.hpp"

namespace diorama::server {

class Authority;

struct StoredScene {
    SceneInfo info;
    protocol::SceneUid uid{};
};

struct JournalStatus {
    /// How many of the records appended since the scene was opened are synced.
    std::uint64_t durable_records = 0;
    /// Too much awaits the disk, so writers must wait.
    bool lagging = false;
    /// Set while writes fail. What was appended is kept, and tried again.
    std::optional<Error> failure{};
    /// The scene has changed hands, and `failure` is final: what was not durable is dropped, as in a crash.
    bool fenced = false;
};

/// One open scene's journal. One thread at a time calls it, and no call waits for the disk.
class SceneJournal {
public:
    virtual ~SceneJournal() = default;
    /// Returns true if the journal is now lagging.
    virtual bool append(std::vector<Record> records) = 0;
    [[nodiscard]] virtual bool wants_checkpoint() const = 0;
    /// The scene as of the last record appended.
    virtual void checkpoint(Checkpoint checkpoint) = 0;
};

/// Any thread may call it. Each call waits for the disk.
class Storage {
public:
    virtual ~Storage() = default;
    virtual Result<std::vector<StoredScene>> list() = 0;
    /// Creates the scene, with `start` as its first state if that is given, or changes nothing.
    virtual Status create(const StoredScene& scene, const Checkpoint* start) = 0;
    /// What its journal still holds, or is later given, is dropped.
    virtual Status remove(protocol::SceneUid scene) = 0;
    /// Replays the scene into a new Authority. `on_status` is called on any thread, one call at a time, whenever the
    /// status changes, and never once the journal's destructor has returned.
    virtual Result<std::unique_ptr<SceneJournal>> open(protocol::SceneUid scene, Authority& into,
                                                       std::function<void(JournalStatus)> on_status) = 0;
};

}  // namespace diorama::server
