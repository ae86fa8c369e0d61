#include "protocol/edit/editor.hpp"

#include "protocol/delta/rows.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// About what a node takes in the columns and indexes.
constexpr std::size_t node_bytes = 128;

/// Keeps a small vector's memory for the next batch, and frees a large one's.
template <class T>
void empty_out(std::vector<T>& items) {
    constexpr std::size_t kept_items = 4096;
    items.clear();
    if (items.capacity() > kept_items) items.shrink_to_fit();
}

}  // namespace

Editor::Editor(Scene& scene) : scene_{scene} { index_.reserve(state().ids.capacity()); }

void Editor::stamp_with(Revision revision) {
    revision_ = revision;
    changed_ = false;
    // Replay adds nodes behind the editor's back.
    index_.reserve(state().ids.capacity());
}

void Editor::set_pose(Slot slot, const Pose& pose) {
    set<field::Position>(slot, pose.position);
    set<field::Orientation>(slot, pose.orientation);
    set<field::Scale>(slot, pose.scale);
}

void Editor::set_attributes(Slot slot, const Attributes& attributes) {
    if (attributes == Attributes{}) return set<field::Attributes>(slot, {});
    if (*last_attributes_ != attributes) last_attributes_ = attributes;
    set<field::Attributes>(slot, last_attributes_);
}

void Editor::note_animated(Slot slot, const Shared<Attributes>& old_value, const Shared<Attributes>& value) {
    const auto note = [&](Animated part, auto member) {
        if ((*old_value).*member != (*value).*member) index_.animated[raw(part)].edit(slot) = revision_;
    };
    note(Animated::visible, &Attributes::visible);
    note(Animated::rotation_2d, &Attributes::rotation_2d);
    note(Animated::skew, &Attributes::skew);
}

void Editor::note_animated(Slot slot, const Shared<Entities>& /*old_value*/, const Shared<Entities>& /*value*/) {
    index_.animated[raw(Animated::entities)].edit(slot) = revision_;
}

void Editor::log(Step::Kind kind, Slot slot) {
    ++reshapes_;
    steps_.push_back({kind, slot, state().ids[slot], state().parents[slot], place_of(state(), slot)});
}

Slot Editor::create(NodeId id, Slot parent, NodeValues&& values, std::optional<std::uint64_t> arrival) {
    const bool alone = !open_;
    if (alone) begin();
    const Slot slot = scene_.allocate();
    index_.reserve(state().ids.capacity());
    const bool has_entities = !values.entities.empty();
    logged_bytes_ += node_bytes + values.name.size() + heap_bytes(values.metadata) + heap_bytes(values.entities);
    scene_.insert(slot, id, parent, arrival.value_or(scene_.next_arrival()), std::move(values));
    steps_.push_back({.kind = Step::Kind::created, .slot = slot, .id = id});
    if (report_) report_->created(slot, id);
    if (has_entities) observer_->on_entities(slot);
    if (alone) commit();
    return slot;
}

void Editor::move(Slot slot, Slot parent, std::optional<std::uint64_t> arrival) {
    const bool alone = !open_;
    if (alone) begin();
    if (report_) report_->touch(state(), slot);
    log(parent == state().parents[slot] ? Step::Kind::reordered : Step::Kind::moved, slot);
    scene_.move(slot, parent, arrival.value_or(scene_.next_arrival()));
    if (alone) commit();
}

std::size_t Editor::destroy(Slot top) {
    const bool alone = !open_;
    if (alone) begin();
    std::size_t count = 1;
    for (Slot slot = top;; ++count) {
        while (state().families[slot].first_child != root_slot) slot = state().families[slot].first_child;
        if (slot == top) break;
        destroy_leaf(std::exchange(slot, state().parents[slot]));
    }
    destroy_leaf(top);
    if (alone) commit();
    return count;
}

void Editor::destroy_leaf(Slot slot) {
    observer_->on_destroy(slot, state().ids[slot]);
    if (report_) report_->removed(state(), slot, NodeChange::Kind::destroyed);
    log(Step::Kind::destroyed, slot);
    ++deaths_;
    dead_values_.push_back(scene_.remove(slot));
}

void Editor::begin() {
    DIORAMA_ASSERT(!open_);
    open_ = true;
}

// Flattened, because a bulk command spends most of its time in these two loops.
template <class Field>
[[gnu::flatten]] void Editor::commit_field(Effects* effects) {
    auto& log = old_values_.*Field::column;
    if (log.size() == 0) return;
    changed_ = true;
    index_.earlier_poses.expect<Field>(log.size());
    const bool any_born = index_.births.newest() == revision_;
    // Only a node's first row stays in the log, since it has the value from before the batch.
    std::size_t kept = 0;
    for (std::size_t row = 0; row < log.size(); ++row) {
        const Slot slot = log.nodes[row];
        if (any_born && index_.births[slot] == revision_) continue;
        if (!index_.mark<Field>(slot, revision_, log.values[row])) continue;
        if (kept != row) {
            log.nodes[kept] = slot;
            log.values[kept] = std::move(log.values[row]);
        }
        ++kept;
    }
    if (!effects) return;

    log.keep_first(kept);
    auto& after = effects->after.*Field::column;
    after.make_room(kept);
    if (effects->after.known.size() == 0) effects->after.known.make_room(kept);
    for (const Slot slot : log.nodes) {
        if (!dead_values_.empty() && !state().alive(slot)) continue;
        mention(slot, *effects);
        after.add(slot, Field::get(state(), slot));
    }
    (effects->before.*Field::column).append(std::move(log));
}

void Editor::commit(Effects* effects, std::vector<NodeValues>* dead) {
    if (effects) mentioned_.reserve(state().slot_end);
    commit_structure(effects);
    for_each_field([&]<class Field>(Field) { commit_field<Field>(effects); });
    if (effects) {
        for (const Slot slot : effects->after.known.nodes) mentioned_.erase(slot);
        effects->before.known = effects->after.known;
    }
    if (dead && !dead_values_.empty()) *dead = std::exchange(dead_values_, {});
    close();
}

void Editor::commit_structure(Effects* effects) {
    auto dead = dead_values_.begin();
    for (const Step& step : steps_) {
        changed_ = true;
        const bool dies = step.kind == Step::Kind::destroyed;
        const NodeValues* values = dies ? &*dead++ : nullptr;
        // Only now, so that no slot stands for two nodes within a batch.
        if (dies) scene_.release(step.slot);

        if (step.kind == Step::Kind::created) {
            index_.births.mark(step.slot, revision_);
            if (effects) record(step, values, false, *effects);
        } else if (const Revision born = index_.births[step.slot]; born != revision_) {
            if (step.kind != Step::Kind::reordered) {
                index_.departures.push_back({revision_, step.id, step.old_place.parent, born});
            }
            const bool first_move = index_.places.mark(step.slot, revision_);
            if (effects) record(step, values, first_move, *effects);
        }
    }
}

void Editor::record(const Step& step, const NodeValues* dead, bool first_move, Effects& effects) {
    const bool alive = state().alive(step.slot);
    if (first_move) effects.before.places.add(step.slot, step.old_place);
    if (dead) {
        effects.after.destroyed.push_back(step.id);
        add_whole(effects.before, step.slot, step.id, *dead);
        // The pose may yet be replaced by an older one, which must not pass for the initial state.
        if (dead->initial == dead->pose) effects.before.initials.add(step.slot, dead->initial);
    } else if (alive && step.kind == Step::Kind::created) {
        effects.before.destroyed.push_back(step.id);
        add_whole(effects.after, state(), step.slot, Detail::stored);
    } else if (alive && first_move) {
        mention(step.slot, effects);
        effects.after.places.add(step.slot, place_of(state(), step.slot));
    }
}

void Editor::mention(Slot slot, Effects& effects) {
    if (mentioned_.contains(slot)) return;
    mentioned_.insert(slot);
    effects.after.known.add(slot, state().ids[slot]);
}

void Editor::mark() {
    marked_steps_ = steps_.size();
    for_each_field([&]<class Field>(Field) { marked_rows_[Field::index] = (old_values_.*Field::column).size(); });
    logged_bytes_ = 0;
}

void Editor::rollback() {
    marked_steps_ = 0;
    marked_rows_ = {};
    rollback_to_mark();
    close();
}

void Editor::rollback_to_mark() {
    for (; steps_.size() > marked_steps_; steps_.pop_back()) {
        ++reshapes_;
        const Step& step = steps_.back();
        if (step.kind == Step::Kind::created) {
            scene_.remove(step.slot);
            scene_.release(step.slot);
        } else if (step.kind == Step::Kind::destroyed) {
            scene_.insert(step.slot, step.id, step.old_parent, step.old_place.arrival, std::move(dead_values_.back()));
            dead_values_.pop_back();
            if (!state().entities[step.slot].empty()) observer_->on_entities(step.slot);
        } else {
            scene_.move(step.slot, step.old_parent, step.old_place.arrival);
        }
    }
    for_each_field([&]<class Field>(Field) {
        auto& log = old_values_.*Field::column;
        for (std::size_t row = log.size(); row-- > marked_rows_[Field::index];) {
            if (state().alive(log.nodes[row])) Field::set(scene_, log.nodes[row], std::move(log.values[row]));
        }
        log.keep_first(marked_rows_[Field::index]);
    });
    logged_bytes_ = 0;
}

void Editor::close() {
    open_ = false;
    logged_bytes_ = marked_steps_ = 0;
    marked_rows_ = {};
    empty_out(steps_);
    empty_out(dead_values_);
    for_each_field([&]<class Field>(Field) {
        empty_out((old_values_.*Field::column).nodes);
        empty_out((old_values_.*Field::column).values);
    });
}

void Editor::keep_report(bool keep) {
    if (!keep) report_.reset();
    if (keep && !report_) report_.emplace();
}

std::vector<NodeChange> Editor::take_report() {
    std::vector<NodeChange> changes;
    if (report_) report_->finish(state(), changes);
    return changes;
}

}  // namespace diorama::protocol
