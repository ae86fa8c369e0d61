// A store in memory, whose commits take time and can fail.
#pragma once

#include "server/store/store.hpp"
#include "tests/simulation/world.hpp"

namespace diorama::simulation {

inline constexpr std::string_view disk_fault_text = "the simulated disk failed";

/// It outlives every daemon, and holds only what has been synced.
class Disk {
public:
    class Mount;

    explicit Disk(World& world);

    using Watcher = std::function<void(const server::store::Entry&)>;
    /// It is told of each record of the journal, as soon as that can be read.
    void watch(Watcher watcher) { watcher_ = std::move(watcher); }
    /// Until then, every commit fails.
    void fail_for(Duration time) { failing_until_ = world_.loop.now() + time; }
    /// The newest revision that any entry has had.
    [[nodiscard]] Revision synced() const { return synced_; }

private:
    struct Tables;
    class Reader;

    void write(std::span<const server::store::Write> writes);

    World& world_;
    /// Shared with the snapshots that are open.
    std::shared_ptr<Tables> tables_;
    Watcher watcher_;
    Revision synced_{};
    Instant failing_until_{};
};

/// One program's way to the disk.
class Disk::Mount final : public server::store::Store {
public:
    /// Without `faulty`, its reads never fail.
    Mount(Disk& disk, bool faulty) : disk_{disk}, faulty_{faulty} {}

    /// The program has died. A commit that is under way may or may not be made, and no later one is.
    void cut_off() { cut_off_ = true; }
    [[nodiscard]] bool is_cut_off() const { return cut_off_; }

    Result<std::unique_ptr<server::store::Snapshot>> read() override;
    Status commit(std::span<const server::store::Write> writes) override;

private:
    Disk& disk_;
    bool faulty_;
    bool cut_off_ = false;
};

}  // namespace diorama::simulation
