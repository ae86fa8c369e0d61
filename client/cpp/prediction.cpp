#include "client/cpp/prediction.hpp"

#include <algorithm>

namespace diorama::client {

void Prediction::add(Ticket ticket, Batch batch) {
    if (!predictable(batch)) return;
    entries_.emplace_hint(entries_.end(), ticket, Entry{std::move(batch)});
    ++version_;
}

void Prediction::on_applied(Ticket ticket, Revision revision) {
    if (const auto entry = entries_.find(ticket); entry != entries_.end()) entry->second.applied = revision;
}

void Prediction::drop(Ticket ticket) {
    const auto entry = entries_.find(ticket);
    if (entry == entries_.end() || std::exchange(entry->second.dropped, true)) return;
    dropped_.push_back(ticket);
    ++version_;
}

void Prediction::on_disconnected() {
    for (auto& [ticket, entry] : entries_) {
        if (entry.applied) entry.applied = Revision{};
    }
}

void Prediction::lift() {
    if (entries_.empty() || std::exchange(lifted_, true)) return;
    first_new_ = 0;
    if (!std::exchange(open_, false)) return;
    for (const NodeId node : edited_) net_.remember(editor_->scene(), node);
    editor_->rollback();
    net_.see_confirmed(editor_->scene());
    edited_.clear();
    edited_set_.clear();
}

void Prediction::on_delta(Revision revision) {
    for (const auto& [ticket, entry] : entries_) {
        if (entry.applied && *entry.applied <= revision) drop(ticket);
    }
}

void Prediction::forget_scene() {
    editor_.reset();
    net_ = {};
}

std::vector<NodeChange> Prediction::show(protocol::Scene& scene, Surroundings around,
                                         std::vector<NodeChange> confirmed) {
    if (!dropped_.empty()) lift();
    for (const Ticket ticket : std::exchange(dropped_, {})) entries_.erase(ticket);
    if (std::exchange(lifted_, false)) moved_.clear();
    shown_version_ = version_;
    around_ = std::move(around);
    std::ranges::sort(around_.view);
    if (!editor_) {
        editor_ = std::make_unique<protocol::Editor>(scene);
        editor_->observe(*this);
        editor_->keep_report(true);
    }
    auto predicted = predict_new_entries(*editor_);
    return net_.finish(scene, std::move(confirmed), std::move(predicted));
}

std::vector<NodeChange> Prediction::predict_new_entries(protocol::Editor& editor) {
    std::vector<NodeId> named;
    for (auto next = entries_.lower_bound(first_new_); next != entries_.end(); ++next) {
        if (!std::exchange(open_, true)) editor.begin();
        editor.mark();
        const auto outcome = predict_batch(editor, next->second.batch, around_);
        // One that fails now is tried again after the next delta, which may bring what it lacks.
        outcome ? void(named.insert(named.end(), outcome->begin(), outcome->end())) : editor.rollback_to_mark();
        next->second.shown = !!outcome;
        first_new_ = next->first + 1;
    }
    auto changes = editor.take_report();
    for (const auto& change : changes) {
        note_edited(change.node);
        const auto& what = change.what;
        if (what.position || what.orientation || what.scale || what.parent) moved_.insert(change.node);
    }
    // A batch that sets what is already there still hides a delta's change to it.
    for (const NodeId node : named) note_edited(node);
    return changes;
}

void Prediction::note_edited(NodeId node) {
    if (edited_set_.insert(node).second) edited_.push_back(node);
}

void Prediction::hide() {
    if (open_) editor_->rollback();
}

void Prediction::unhide() {
    if (!open_) return;
    editor_->begin();
    for (const auto& [ticket, entry] : entries_) {
        editor_->mark();
        if (entry.shown && !predict_batch(*editor_, entry.batch, around_)) editor_->rollback_to_mark();
    }
    editor_->take_report();
}

}  // namespace diorama::client
