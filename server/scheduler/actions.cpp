#include "server/scheduler/actions.hpp"

#include "protocol/edit/checks.hpp"
#include "server/scheduler/action_checks.hpp"

namespace diorama::server {
namespace {

/// What comparing one tag counts as.
constexpr std::size_t tag_steps = 4;
constexpr std::size_t prefetch_rows = 16;

}  // namespace

void Actions::begin() { undo_ = Undo{table_.runs.size(), ended_.size()}; }

void Actions::commit() {
    undo_.reset();
    compact();
}

void Actions::rollback() {
    DIORAMA_ASSERT(undo_);
    const Undo undo = *std::exchange(undo_, std::nullopt);
    ended_.resize(undo.ended);
    for (const std::size_t row : undo.ended_rows) enlist(row);
    if (undo.rows == table_.runs.size()) return;

    for (std::size_t row = undo.rows; row < table_.runs.size(); ++row) delist(row);
    table_.parts.resize(table_.runs[undo.rows].first_part);
    table_.words.resize(table_.runs[undo.rows].first_word);
    table_.runs.resize(undo.rows);
    table_.serials.resize(undo.rows);
    table_.details.resize(undo.rows);
}

Status Actions::run(Transaction& transaction, const op::RunAction& command) {
    DIORAMA_LET(slot, transaction.resolve(command.node));
    DIORAMA_TRY(protocol::check_name(command.tag, "tag"));
    DIORAMA_TRY(stage_.check_unlocked(transaction, slot));
    const ActionHost host{slot == root_slot, stage_.state().attributes[slot]->compose};
    if (auto checked = check_action(command.action, host); !checked) {
        return std::move(checked).error().in_field("action");
    }
    const NodeId node = stage_.state().ids[slot];
    if (!command.tag.empty()) {
        DIORAMA_TRY(transaction.spend(count_on(node) * tag_steps));
        end_tagged(node, command.tag);
    }
    DIORAMA_TRY(check_limit(count_on(node) + 1, limits::actions_per_node, "actions on a node"));
    DIORAMA_TRY(check_limit(live_.runs + 1, limits::actions, "running actions"));

    Action action = command.action;
    make_canonical(action);
    const std::size_t bytes = weight_bytes(action) + command.tag.size();
    const std::size_t row = append(
        {stage_.next_serial(), node, command.tag, std::string{transaction.author}, std::move(action), stage_.mandate()},
        slot);
    if (table_.details[row].program.removes_node) DIORAMA_TRY(transaction.check_below_top(slot, "removed"));
    DIORAMA_TRY(check_limit(live_.parts, limits::running_action_parts, "parts of running actions"));
    ActionRunner{stage_.editor, transaction.events}.start(view(row));
    return transaction.spend(part_count(row) + table_.details[row].start_colors.size(), bytes);
}

Status Actions::stop(Transaction& transaction, const op::StopAction& command) {
    DIORAMA_LET(slot, transaction.resolve(command.node));
    if (command.tag.empty()) return invalid_field("tag", "is required; stop_all_actions stops untagged actions");
    DIORAMA_TRY(stage_.check_unlocked(transaction, slot));
    const NodeId node = stage_.state().ids[slot];
    DIORAMA_TRY(transaction.spend(count_on(node) * tag_steps));
    end_tagged(node, command.tag);
    return {};
}

void Actions::stop_all(NodeId node) {
    const auto listed = by_node_.find(node);
    if (listed == by_node_.end()) return;
    const auto serials = listed->second;  // A copy, because end() changes the list.
    for (const Serial serial : serials) end(first_row_from(serial));
}

void Actions::cancel(const std::function<bool(const Mandate&)>& ends) {
    for (std::size_t row = 0; row < table_.runs.size(); ++row) {
        if (table_.runs[row].alive && ends(table_.details[row].started.mandate)) end(row);
    }
}

std::optional<std::string> Actions::other_author_on(NodeId node, std::string_view user) const {
    const auto listed = by_node_.find(node);
    if (listed == by_node_.end()) return std::nullopt;
    for (const Serial serial : listed->second) {
        if (const auto& author = table_.details[first_row_from(serial)].started.author; author != user) return author;
    }
    return std::nullopt;
}

void Actions::hold_barred() {
    const bool was_held = std::exchange(any_held_, false);
    if (!was_held && live_.confined == 0 && stage_.guard.locks().empty()) return;
    for (std::size_t row = 0; row < table_.runs.size(); ++row) {
        Run& run = table_.runs[row];
        if (!run.alive) continue;
        const RunDetails& details = table_.details[row];
        const Bearing bearing = details.program.removes_node ? Bearing::subtree : Bearing::node;
        run.held = !stage_.guard.admits(actor_of(details.started), run.slot, bearing);
        any_held_ |= run.held;
    }
}

void Actions::tick(Tick& tick) {
    if (idle()) return;
    hold_barred();
    ActionRunner runner{stage_.editor, tick.events};
    for (std::size_t row = glide_from(0, tick.dt); row < table_.runs.size(); row = glide_from(row + 1, tick.dt)) {
        const Run& run = table_.runs[row];
        // One that removed its node has ended already.
        if (!runner.advance(view(row), run.elapsed) || !run.alive) continue;
        const StartedAction& started = table_.details[row].started;
        tick.events.push_back(
            {.kind = EventKind::action_finished, .node = started.node, .name = started.tag, .author = started.author});
        end(row);
    }
    compact();
}

[[gnu::flatten]] std::size_t Actions::glide_from(std::size_t row, double dt) {
    // Locals, since after each write to a node the compiler would load members again.
    Editor& editor = stage_.editor;
    const auto& traits = editor.state().traits;
    const std::span runs{table_.runs};
    const Part* const parts = table_.parts.data();
    double* const words = table_.words.data();
    for (; row < runs.size(); ++row) {
        const Run& ahead = runs[std::min(row + prefetch_rows, runs.size() - 1)];
        __builtin_prefetch(parts + ahead.first_part);
        __builtin_prefetch(words + ahead.first_word);
        Run& run = runs[row];
        if (!run.alive || run.held || traits[run.slot].paused) continue;
        advanced_ = true;
        run.elapsed += dt;
        if (!ActionRunner::glide(editor, {run.slot, parts + run.first_part, words + run.first_word}, run.elapsed))
            break;
    }
    return row;
}

RunView Actions::view(std::size_t row) {
    const Run& run = table_.runs[row];
    return {run.slot, &table_.parts[run.first_part], table_.words.data() + run.first_word, &table_.details[row]};
}

std::size_t Actions::first_row_from(Serial serial) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(table_.serials, serial) - table_.serials.begin());
}

std::optional<std::size_t> Actions::live_row(Serial serial) const {
    const std::size_t row = first_row_from(serial);
    if (row == table_.runs.size() || table_.serials[row] != serial || !table_.runs[row].alive) return std::nullopt;
    return row;
}

std::size_t Actions::count_on(NodeId node) const {
    const auto listed = by_node_.find(node);
    return listed == by_node_.end() ? 0 : listed->second.size();
}

std::size_t Actions::part_count(std::size_t row) const { return table_.parts[table_.runs[row].first_part].size; }

std::size_t Actions::append(StartedAction started, Slot slot) {
    const std::size_t row = table_.runs.size();
    table_.runs.push_back({.slot = slot,
                           .first_part = static_cast<std::uint32_t>(table_.parts.size()),
                           .first_word = static_cast<std::uint32_t>(table_.words.size())});
    table_.serials.push_back(started.serial);
    Program program = compile(*started.action, table_.parts);
    program.removes_node = std::ranges::any_of(std::span{table_.parts}.subspan(table_.runs.back().first_part),
                                               [](const Part& part) { return part.type == ActionType::remove_self; });
    table_.words.resize(table_.words.size() + program.word_count);
    table_.runs.back().has_colors = program.has_colors;
    table_.details.push_back({std::move(started), std::move(program)});
    stage_.mark(slot);
    enlist(row);
    return row;
}

void Actions::end(std::size_t row) {
    delist(row);
    if (table_.serials[row] < first_untaken_) ended_.push_back(table_.serials[row]);
    if (undo_) undo_->ended_rows.push_back(row);
}

void Actions::end_tagged(NodeId node, const std::string& tag) {
    const auto listed = by_node_.find(node);
    if (listed == by_node_.end()) return;
    for (const Serial serial : listed->second) {
        const std::size_t row = first_row_from(serial);
        if (table_.details[row].started.tag == tag) return end(row);
    }
}

void Actions::enlist(std::size_t row) {
    table_.runs[row].alive = true;
    by_node_[table_.details[row].started.node].push_back(table_.serials[row]);
    ++live_.runs;
    if (table_.details[row].started.mandate.subtree != root_id) ++live_.confined;
    live_.parts += part_count(row);
}

void Actions::delist(std::size_t row) {
    table_.runs[row].alive = false;
    const auto listed = by_node_.find(table_.details[row].started.node);
    auto& serials = listed->second;
    serials.erase(std::ranges::find(serials, table_.serials[row]));
    if (serials.empty()) by_node_.erase(listed);
    --live_.runs;
    if (table_.details[row].started.mandate.subtree != root_id) --live_.confined;
    live_.parts -= part_count(row);
}

void Actions::compact() {
    if (table_.parts.size() <= 2 * live_.parts) return;
    Table kept;
    kept.details.reserve(live_.runs);
    kept.parts.reserve(live_.parts);
    for (std::size_t row = 0; row < table_.runs.size(); ++row) {
        if (!table_.runs[row].alive) continue;
        const RunView old = view(row);
        Run& run = kept.runs.emplace_back(table_.runs[row]);
        run.first_part = static_cast<std::uint32_t>(kept.parts.size());
        run.first_word = static_cast<std::uint32_t>(kept.words.size());
        kept.parts.insert(kept.parts.end(), old.top, old.top->after());
        kept.words.insert(kept.words.end(), old.words, old.words + old.details->program.word_count);
        kept.serials.push_back(table_.serials[row]);
        kept.details.push_back(std::move(*old.details));
    }
    table_ = std::move(kept);
}

}  // namespace diorama::server
