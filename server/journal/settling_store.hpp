// A commit that fails may still have been made. This settles such a doubt before anything else is written.
#pragma once

#include <mutex>
#include <optional>

#include "server/metrics.hpp"
#include "server/store/store.hpp"

namespace diorama::server::journal {

class SettlingStore final : public store::Store {
public:
    SettlingStore(std::shared_ptr<store::Store> inner, Metrics& metrics)
        : inner_{std::move(inner)}, metrics_{metrics} {}

    Result<std::unique_ptr<store::Snapshot>> read() override { return inner_->read(); }
    store::SharedStore* shared() override { return inner_->shared(); }
    /// With no writes, it only settles.
    Status commit(std::span<const store::Write> writes) override;
    /// If it fails, `undo` is committed ahead of whatever comes next.
    Status commit_or_undo(std::span<const store::Write> writes, store::SceneRow undo);
    /// The scene's row as it will be once the doubts are settled.
    [[nodiscard]] store::SceneRow settled(store::SceneRow row);

private:
    Status settle();
    void set_undo(std::optional<store::SceneRow> undo);
    Status count(Status outcome);

    std::shared_ptr<store::Store> inner_;
    Metrics& metrics_;
    std::mutex commit_mutex_;
    std::mutex undo_mutex_;
    /// Changed only under both mutexes, so that a reader need not wait for the disk.
    std::optional<store::SceneRow> undo_;
};

}  // namespace diorama::server::journal
