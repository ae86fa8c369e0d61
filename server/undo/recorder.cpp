#include "server/undo/recorder.hpp"

#include <bit>
#include <ranges>

namespace diorama::server {
namespace {

using StepKind = Editor::Step::Kind;

/// Most edits leave entities where they are, so it looks there first.
const Entity* find_entity(const Entities& entities, EntityId id, std::size_t likely) {
    if (likely < entities.items.size() && entities.items[likely].id == id) return &entities.items[likely];
    const auto found = std::ranges::find(entities.items, id, &Entity::id);
    return found == entities.items.end() ? nullptr : &*found;
}

}  // namespace

Reversal UndoRecorder::record(bool undoable) {
    undoable_ = undoable;
    reversal_.revision = editor_.revision();
    born_.reserve(state_.slot_end);
    seen_.reserve(state_.slot_end);
    record_steps();
    protocol::for_each_field([&]<class Field>(Field) { record_field<Field>(); });
    forget_steps(born_);
    dead_slots_ = {};
    dead_rows_.clear();
    return std::exchange(reversal_, {});
}

void UndoRecorder::record_steps() {
    const auto& steps = editor_.steps();
    for (const Editor::Step& step : steps) {
        if (step.kind == StepKind::created) record_birth(step);
    }
    if (undoable_ && !editor_.dead_values().empty()) record_deaths();
    const std::size_t moves = steps.size() - born_.size() - editor_.dead_values().size();
    if (moves == 0) return;
    if (undoable_) reversal_.rows<ParentRow>().reserve(moves);
    for (const Editor::Step& step : steps) {
        const bool is_move = step.kind == StepKind::moved || step.kind == StepKind::reordered;
        if (!is_move || born_.contains(step.slot) || seen_.contains(step.slot)) continue;
        seen_.insert(step.slot);
        record_move(step);
    }
    forget_steps(seen_);
}

void UndoRecorder::record_birth(const Editor::Step& step) {
    born_.insert(step.slot);
    if (!state_.alive(step.slot) || !kept(step.slot)) return;
    auto& runs = reversal_.created;
    if (runs.empty() || runs.back().end != raw(step.id)) runs.push_back({raw(step.id), raw(step.id)});
    ++runs.back().end;
}

void UndoRecorder::record_move(const Editor::Step& step) {
    if (!state_.alive(step.slot)) {
        if (DeadRow* dead = dead_row(step.slot)) dead->place = step.old_place;
        return;
    }
    const bool same_parent = step.old_parent == state_.parents[step.slot];
    if (kept(step.slot) && same_parent) {
        reversal_.orders.push_back({step.id, step.old_place.arrival, state_.arrivals[step.slot]});
    } else if (kept(step.slot)) {
        const Revision origin = provenance_.of(step.slot, Aspect::parent).origin;
        reversal_.rows<ParentRow>().push_back({{step.id, origin, reversal_.revision}, step.old_place});
    }
    provenance_.note_place(step.slot, same_parent);
}

void UndoRecorder::record_deaths() {
    std::vector<Aspect> written;
    for (auto aspect = Aspect{}; aspect < Aspect::existence; aspect = static_cast<Aspect>(raw(aspect) + 1)) {
        if (provenance_.ever_written(aspect)) written.push_back(aspect);
    }
    std::size_t values = editor_.dead_values().size();
    reversal_.dead.reserve(values);
    dead_slots_.reserve(values);
    // Backwards, so that a node comes after the parent that it died with. `seen_` holds those that were tied.
    for (const Editor::Step& step : std::views::reverse(editor_.steps())) {
        if (step.kind != StepKind::destroyed) continue;
        --values;
        if (!ties_.empty() &&
            (ties_.holder_of(step.id) ||
             (state_.alive(step.old_parent) ? ties_.covers(step.old_parent) : seen_.contains(step.old_parent)))) {
            seen_.insert(step.slot);
        } else if (!born_.contains(step.slot)) {
            const Revision birth = provenance_.of(step.slot, Aspect::existence).origin;
            reversal_.dead.push_back({step.id, step.old_place, birth, values});
            dead_slots_.push_back(step.slot);
            for (const Aspect aspect : written) {
                const Revision origin = provenance_.of(step.slot, aspect).origin;
                if (origin != birth) reversal_.dead_origins.push_back({step.id, aspect, origin});
            }
        }
    }
    forget_steps(seen_);
}

void UndoRecorder::forget_steps(protocol::SlotSet& slots) const {
    if (slots.size() == 0) return;
    for (const Editor::Step& step : editor_.steps()) slots.erase(step.slot);
}

DeadRow* UndoRecorder::dead_row(Slot slot) {
    for (std::size_t row = dead_rows_.size(); row < dead_slots_.size(); ++row) dead_rows_[dead_slots_[row]] = row;
    const auto found = dead_rows_.find(slot);
    return found == dead_rows_.end() ? nullptr : &reversal_.dead[found->second];
}

template <class Field>
void UndoRecorder::record_field() {
    const auto& log = editor_.old_values().*Field::column;
    if (log.size() == 0 || (!undoable_ && !is_keyed<Field>)) return;
    constexpr std::size_t rows_ahead = 12;
    for (std::size_t row = 0; row < log.size(); ++row) {
        if (row + rows_ahead < log.size()) {
            state_.ids.prefetch(log.nodes[row + rows_ahead]);
            editor_.index().births.prefetch(log.nodes[row + rows_ahead]);
        }
        const Slot slot = log.nodes[row];
        if (born_.contains(slot) || seen_.contains(slot)) continue;
        seen_.insert(slot);
        if (!state_.alive(slot)) {
            const DeadRow* dead = dead_row(slot);
            if (!dead) continue;
            if (reversal_.dead_values.empty()) reversal_.dead_values = editor_.dead_values();
            // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the fields list only a reader for NodeValues
            const_cast<typename Field::Value&>(Field::get(reversal_.dead_values[dead->values])) = log.values[row];
        } else if constexpr (is_keyed<Field>) {
            record_keys(slot, log.values[row]);
        } else if (kept(slot)) {
            auto& rows = reversal_.rows<FieldRow<Field>>();
            if (rows.empty()) rows.reserve(log.size() - row);
            const Revision origin = provenance_.of(slot, static_cast<Aspect>(Field::index)).origin;
            rows.push_back({{state_.ids[slot], origin, reversal_.revision}, log.values[row]});
        }
    }
    for (const Slot slot : log.nodes) seen_.erase(slot);
}

template <class R>
void UndoRecorder::add_key(Slot slot, R row) {
    const Writing before = provenance_.of(slot, row.property());
    row.node = state_.ids[slot];
    row.origin = before.exact ? before.origin : Revision{};
    row.expected = reversal_.revision;
    provenance_.note_key(row.node, row.property());
    if (kept(slot)) reversal_.rows<R>().push_back(std::move(row));
}

void UndoRecorder::record_keys(Slot slot, const Shared<Attributes>& old) {
    for (auto bits = differing_attributes(*old, *state_.attributes[slot]); bits != 0; bits &= bits - 1) {
        add_key(slot, AttributeRow{{}, static_cast<std::size_t>(std::countr_zero(bits)), old});
    }
}

void UndoRecorder::record_keys(Slot slot, const Shared<Metadata>& old) {
    const Metadata& present = *state_.metadata[slot];
    for (const MetadataEntry& entry : old->entries) {
        if (present.find(entry.key) != entry.json.text) add_key(slot, MetadataRow{{}, entry});
    }
    for (const MetadataEntry& entry : present.entries) {
        if (!old->find(entry.key)) add_key(slot, MetadataRow{{}, {entry.key, {"null"}}});
    }
}

void UndoRecorder::record_keys(Slot slot, const Shared<Entities>& old) {
    const Entities& present = *state_.entities[slot];
    // An entity that was moved to its own node went last, so it now comes before none that followed it.
    const Entity* furthest = nullptr;
    for (std::size_t position = old->items.size(); position-- > 0;) {
        const Entity& entity = old->items[position];
        const Entity* now = find_entity(present, entity.id, position);
        const bool overtaken = now != nullptr && furthest != nullptr && now > furthest;
        if (now && !overtaken) furthest = now;
        if (!now || overtaken || *now != entity) add_key(slot, EntityRow{{}, entity.id, position, Entities{{entity}}});
    }
    for (std::size_t position = 0; position < present.items.size(); ++position) {
        const EntityId id = present.items[position].id;
        if (!find_entity(*old, id, position)) add_key(slot, EntityRow{{}, id, position});
    }
}

}  // namespace diorama::server
