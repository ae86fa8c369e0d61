#include "server/journal/journal.hpp"

#include <spdlog/spdlog.h>

#include "server/journal/checkpoint_encoder.hpp"
#include "server/journal/keeper.hpp"
#include "server/journal/settling_store.hpp"
#include "server/journal/timeline.hpp"
#include "server/journal/writer.hpp"
#include "server/store/sqlite_store.hpp"

namespace diorama::server {
namespace journal {
namespace {

using store::SceneUid;

class OpenScene final : public SceneJournal {
public:
    OpenScene(SceneUid scene, Writer& writer, std::shared_ptr<Writer::Stream> stream, Keeper& keeper,
              std::size_t checkpoint_floor_bytes)
        : scene_{scene},
          writer_{writer},
          stream_{std::move(stream)},
          keeper_{keeper},
          floor_bytes_{checkpoint_floor_bytes} {}
    OpenScene(const OpenScene&) = delete;
    OpenScene& operator=(const OpenScene&) = delete;
    ~OpenScene() override { writer_.close(*stream_); }

    void start(const store::SceneRow& row, const Replayed& replayed) {
        Writer::start(*stream_, row, replayed.last);
        position_ = replayed.last.key.position;
        bytes_since_checkpoint_ = replayed.journal_weight_bytes;
        checkpoints_->weight_bytes = replayed.checkpoint_weight_bytes;
    }

    bool append(std::vector<Record> records) override {
        position_ += records.size();
        const auto appended = writer_.append(*stream_, std::move(records));
        bytes_since_checkpoint_ += appended.weight_bytes;
        return appended.lagging;
    }

    // So a scene reopens in at most about twice the time that its checkpoint takes, for at most twice the writing.
    [[nodiscard]] bool wants_checkpoint() const override {
        return !checkpoints_->busy &&
               bytes_since_checkpoint_ > std::max(floor_bytes_, checkpoints_->weight_bytes.load());
    }

    void checkpoint(Checkpoint checkpoint) override {
        bytes_since_checkpoint_ = 0;
        checkpoints_->busy = true;
        // World values are not stored, and the next tick would have to copy each page of them that stayed pinned.
        checkpoint.state.worlds = {};
        checkpoint.state.world_flags = {};
        checkpoint.state.world_parts = {};
        writer_.when_durable(*stream_, [&keeper = keeper_, scene = scene_, position = position_, state = checkpoints_,
                                        pinned = std::make_shared<Checkpoint>(std::move(checkpoint))] {
            keeper.checkpoint(scene, position, pinned, state);
        });
    }

private:
    SceneUid scene_;
    Writer& writer_;
    std::shared_ptr<Writer::Stream> stream_;
    Keeper& keeper_;
    std::size_t floor_bytes_;
    Position position_ = 0;
    std::size_t bytes_since_checkpoint_ = 0;
    std::shared_ptr<CheckpointState> checkpoints_ = std::make_shared<CheckpointState>();
};

class StoreJournal final : public Journal {
public:
    StoreJournal(std::shared_ptr<store::Store> store, const JournalOptions& options, Metrics& metrics)
        : store_{std::move(store), metrics},
          // History is dropped from one checkpoint to the next, so a small allowance needs them close together.
          checkpoint_floor_bytes_{std::min<std::size_t>(options.checkpoint_floor_bytes, options.retention.bytes / 4)},
          keeper_{store_, options, metrics},
          writer_{store_, options, metrics} {}

    /// Finishes the deletions that the last daemon began.
    Status recover() {
        DIORAMA_LET(rows, scene_rows());
        for (const auto& row : rows) {
            if (!row.live && decode_scene(row)) keeper_.purge(row.uid);
        }
        return {};
    }

    Result<std::vector<StoredScene>> list() override {
        DIORAMA_LET(rows, scene_rows());
        std::vector<StoredScene> scenes;
        for (const auto& row : rows) {
            if (auto scene = decode_scene(row); !scene) {
                // It keeps its name, and open() tells whoever asks for it what is wrong.
                spdlog::error("scene {} is damaged in its settings: {}", quote(row.name), scene.error().message);
                scenes.push_back({{.name = row.name}, row.uid});
            } else if (row.live) {
                scenes.push_back(std::move(*scene));
            }
        }
        return scenes;
    }

    Status create(const StoredScene& scene, const Checkpoint* start) override {
        auto outcome = start ? write_start(scene, *start) : Status{};
        if (outcome) outcome = store_.commit_or_undo(Writes{encode_scene(scene, true)}, encode_scene(scene, false));
        if (!outcome) keeper_.purge(scene.uid);
        return outcome;
    }

    Status remove(SceneUid scene) override {
        DIORAMA_LET(row, scene_row(scene));
        const auto hidden = encode_scene({{.name = row.name}, scene}, false);
        if (auto outcome = store_.commit_or_undo(Writes{hidden}, row); !outcome) {
            keeper_.settle();
            return outcome;
        }
        writer_.drop(scene);
        keeper_.purge(scene);
        return {};
    }

    Result<std::unique_ptr<SceneJournal>> open(SceneUid scene, Authority& into,
                                               std::function<void(JournalStatus)> on_status) override {
        // The stream comes first, so that a remove() during the replay finds it.
        DIORAMA_LET(stream, writer_.open(scene, std::move(on_status)));
        auto opened = std::make_unique<OpenScene>(scene, writer_, stream, keeper_, checkpoint_floor_bytes_);
        DIORAMA_LET(timeline, Timeline::open(store_, scene));
        if (!store_.settled(timeline.row()).live) return Error{Errc::not_found, "the scene has been deleted"};
        DIORAMA_LET(head, timeline.head());
        DIORAMA_LET(replayed, timeline.replay(head, into));
        opened->start(timeline.row(), replayed);
        if (replayed.checkpoint_weight_bytes != 0) keeper_.prune(scene);
        return std::unique_ptr<SceneJournal>{std::move(opened)};
    }

    store::Store& store() override { return store_; }
    std::unique_lock<std::mutex> hold_history() override { return keeper_.hold_history(); }
    void prune(SceneUid scene) override { keeper_.prune(scene); }

private:
    Result<std::vector<store::SceneRow>> scene_rows() {
        DIORAMA_LET(snapshot, store_.read());
        DIORAMA_LET(rows, snapshot->scenes());
        for (auto& row : rows) row = store_.settled(std::move(row));
        return std::move(rows);
    }

    Result<store::SceneRow> scene_row(SceneUid scene) {
        DIORAMA_TRY(store_.commit({}));
        DIORAMA_LET(snapshot, store_.read());
        return snapshot->scene(scene);
    }

    /// In small commits, while the scene is not yet live.
    Status write_start(const StoredScene& scene, const Checkpoint& start) {
        DIORAMA_TRY(store_.commit(Writes{encode_scene(scene, false)}));
        CheckpointEncoder encoder{start, Entry{.key = {scene.uid, Series::checkpoints, 1},
                                               .revision = start.rest.revision,
                                               .time_us = start.rest.time_us}};
        while (!encoder.finished()) DIORAMA_TRY(store_.commit(encoder.next()));
        return {};
    }

    SettlingStore store_;
    std::size_t checkpoint_floor_bytes_;
    Keeper keeper_;
    /// It ends first, because it hands the keeper work.
    Writer writer_;
};

}  // namespace
}  // namespace journal

Result<std::unique_ptr<Journal>> Journal::start(const std::filesystem::path& folder, JournalOptions options,
                                                Metrics& metrics) {
    DIORAMA_LET(store, store::SqliteStore::open(folder));
    return start(std::move(store), options, metrics);
}

Result<std::unique_ptr<Journal>> Journal::start(std::shared_ptr<store::Store> store, JournalOptions options,
                                                Metrics& metrics) {
    auto started = std::make_unique<journal::StoreJournal>(std::move(store), options, metrics);
    DIORAMA_TRY(started->recover());
    return std::unique_ptr<Journal>{std::move(started)};
}

}  // namespace diorama::server
