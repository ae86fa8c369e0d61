// How running actions are stored, and brought back.
#include "server/scheduler/action_checks.hpp"
#include "server/scheduler/actions.hpp"

namespace diorama::server {

bool Actions::has_changes() const {
    if (!ended_.empty() || (advanced_ && !idle())) return true;
    return std::ranges::any_of(std::span{table_.runs}.subspan(first_row_from(first_untaken_)), &Run::alive);
}

ActionChanges Actions::take_changes() {
    const std::size_t first_started = first_row_from(first_untaken_);
    ActionChanges taken = changes(first_started, std::exchange(advanced_, false) ? 0 : first_started);
    taken.ended = std::exchange(ended_, {});
    first_untaken_ = Serial{raw(stage_.last_serial) + 1};
    return taken;
}

ActionChanges Actions::whole() const { return changes(0, 0); }

ActionChanges Actions::changes(std::size_t first_started, std::size_t first_moved) const {
    ActionChanges result;
    const std::size_t rows = table_.runs.size();
    if (first_moved == rows) return result;
    result.serials.reserve(rows - first_moved);
    result.elapsed.reserve(rows - first_moved);
    result.words.reserve(table_.words.size() - table_.runs[first_moved].first_word);

    const auto word_at = [&](std::size_t row) {
        return row == rows ? table_.words.end() : table_.words.begin() + table_.runs[row].first_word;
    };
    // The words of neighbours are copied together.
    auto uncopied = word_at(first_moved);
    for (std::size_t row = first_moved; row < rows; ++row) {
        const Run& run = table_.runs[row];
        if (!run.alive) {
            result.words.insert(result.words.end(), std::exchange(uncopied, word_at(row + 1)), word_at(row));
            continue;
        }
        if (row >= first_started) result.started.push_back(table_.details[row].started);
        result.serials.push_back(table_.serials[row]);
        result.elapsed.push_back(run.elapsed);
        if (!run.has_colors) continue;
        for (const auto& [key, color] : table_.details[row].start_colors) {
            result.colors.push_back({table_.serials[row], key.first, key.second, color});
        }
    }
    result.words.insert(result.words.end(), uncopied, table_.words.end());
    return result;
}

Status Actions::replay(const ActionChanges& changes) {
    for (const Serial serial : changes.ended) {
        if (const auto row = live_row(serial)) end(*row);
    }
    for (const StartedAction& started : changes.started) {
        const auto slot = stage_.find(started.node);
        if (!slot) return damaged("an action runs on a node that does not exist");
        if (started.serial > stage_.last_serial || first_row_from(started.serial) != table_.runs.size()) {
            return damaged("actions are out of order");
        }
        const auto checked = check_action(*started.action, {.is_root = *slot == root_slot});
        if (!checked) return damaged(checked.error().message);
        append(started, *slot);
    }
    DIORAMA_TRY(replay_progress(changes));
    if (!undo_) compact();
    return {};
}

Status Actions::replay_progress(const ActionChanges& changes) {
    if (changes.elapsed.size() != changes.serials.size()) return damaged("the columns of actions differ in length");
    std::span words{changes.words};
    for (std::size_t index = 0; index < changes.serials.size(); ++index) {
        const auto row = live_row(changes.serials[index]);
        if (!row) return damaged("there is progress for an action that is not running");
        const RunView run = view(*row);
        const std::size_t count = run.details->program.word_count;
        const double elapsed = changes.elapsed[index];
        if (words.size() < count || !is_valid_state(*run.top, words.first(count)) || !std::isfinite(elapsed) ||
            elapsed < 0) {
            return damaged("an action's progress does not fit the action");
        }
        std::ranges::copy(words.first(count), run.words);
        words = words.subspan(count);
        table_.runs[*row].elapsed = elapsed;
        run.details->start_colors.clear();
    }
    if (!words.empty()) return damaged("there is more progress than the actions take");
    for (const StartColor& start : changes.colors) {
        const auto row = live_row(start.serial);
        if (!row) return damaged("there is a colour for an action that is not running");
        table_.details[*row].start_colors[{start.part, start.entity}] = start.color;
    }
    return {};
}

void Actions::finish_replay() {
    for (std::size_t row = 0; row < table_.runs.size(); ++row) {
        const Run& run = table_.runs[row];
        if (run.alive && stage_.find(table_.details[row].started.node) != run.slot) end(row);
    }
    ended_.clear();
    first_untaken_ = Serial{raw(stage_.last_serial) + 1};
}

void Actions::replace(const ActionChanges& whole) {
    for (std::size_t row = 0; row < table_.runs.size(); ++row) {
        if (table_.runs[row].alive) end(row);
    }
    // They come back as new runs, in their old order, so that serials still only rise.
    ActionChanges renumbered = whole;
    absl::flat_hash_map<Serial, Serial> serials;
    for (StartedAction& started : renumbered.started) {
        const Serial serial = stage_.next_serial();
        serials[std::exchange(started.serial, serial)] = serial;
    }
    for (Serial& serial : renumbered.serials) serial = serials[serial];
    for (StartColor& start : renumbered.colors) start.serial = serials[start.serial];
    const Status replayed = replay(renumbered);
    DIORAMA_ASSERT(replayed);
}

}  // namespace diorama::server
