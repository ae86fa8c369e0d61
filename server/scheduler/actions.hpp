// The running actions of a scene.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "server/scheduler/action_runner.hpp"

namespace diorama::server {

/// Runs lie in columns, oldest first, so that a tick reads memory in order. One that ends stays in place until half
/// have, which also lets a rollback bring it back.
class Actions {
public:
    explicit Actions(Stage& stage) : stage_{stage} {}

    void begin();
    void commit();
    void rollback();

    Status run(Transaction& transaction, const op::RunAction& command);
    Status stop(Transaction& transaction, const op::StopAction& command);
    void stop_all(NodeId node);
    void cancel(const std::function<bool(const Mandate&)>& ends);
    [[nodiscard]] std::optional<std::string> other_author_on(NodeId node, std::string_view user) const;

    [[nodiscard]] bool idle() const { return live_.runs == 0; }
    [[nodiscard]] std::size_t load() const { return live_.parts; }
    void tick(Tick& tick);

    [[nodiscard]] bool has_changes() const;
    ActionChanges take_changes();
    [[nodiscard]] ActionChanges whole() const;
    Status replay(const ActionChanges& changes);
    void finish_replay();
    void replace(const ActionChanges& whole);

private:
    struct Run {
        double elapsed = 0;
        Slot slot = root_slot;
        std::uint32_t first_part = 0;
        std::uint32_t first_word = 0;
        bool alive = true;
        bool has_colors = false;
        /// Its author may not write to its node in this tick.
        bool held = false;
    };

    /// Indexed by row, but for `parts` and `words`.
    struct Table {
        std::vector<Run> runs;
        std::vector<Serial> serials;
        std::vector<RunDetails> details;
        std::vector<Part> parts;
        std::vector<double> words;
    };

    struct Counts {
        std::size_t runs = 0;
        std::size_t parts = 0;
        std::size_t confined = 0;
    };

    struct Undo {
        std::size_t rows = 0;
        std::size_t ended = 0;
        std::vector<std::size_t> ended_rows{};
    };

    [[nodiscard]] RunView view(std::size_t row);
    [[nodiscard]] std::size_t first_row_from(Serial serial) const;
    [[nodiscard]] std::optional<std::size_t> live_row(Serial serial) const;
    [[nodiscard]] std::size_t count_on(NodeId node) const;
    [[nodiscard]] std::size_t part_count(std::size_t row) const;

    void hold_barred();
    /// Adds `dt` to the runs from `row` on, and glides them. Returns the first that needs more than that.
    std::size_t glide_from(std::size_t row, double dt);
    std::size_t append(StartedAction started, Slot slot);
    void end(std::size_t row);
    void end_tagged(NodeId node, const std::string& tag);
    void enlist(std::size_t row);
    void delist(std::size_t row);
    void compact();

    // action_changes.cpp
    [[nodiscard]] ActionChanges changes(std::size_t first_started, std::size_t first_moved) const;
    Status replay_progress(const ActionChanges& changes);

    Stage& stage_;
    Table table_;
    Counts live_;
    absl::flat_hash_map<NodeId, absl::InlinedVector<Serial, 2>> by_node_;
    std::optional<Undo> undo_;

    /// The journal knows no run from this one on.
    Serial first_untaken_{};
    std::vector<Serial> ended_;
    bool advanced_ = false;
    bool any_held_ = false;
};

}  // namespace diorama::server
