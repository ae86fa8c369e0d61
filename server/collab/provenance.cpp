#include "server/collab/provenance.hpp"

#include "server/collab/limits.hpp"

namespace diorama::server {

Revision Provenance::origin_of(Slot slot, Aspect aspect, Revision written) const {
    // Without this, a column's empty rows would speak for nodes that were loaded.
    if (written == Revision{}) return written;
    if (const auto origin = amended(given_back_[raw(aspect)], slot, written)) return *origin;
    if (written != index_.births[slot]) return written;
    return amended(given_back_[raw(Aspect::existence)], slot, written).value_or(written);
}

bool Provenance::ever_written(Aspect aspect) const {
    const auto& stamps = aspect == Aspect::parent ? index_.places : index_.fields.at(raw(aspect));
    return any_given_back_ || stamps.newest() != Revision{};
}

Writing Provenance::of(Slot slot, const Property& property) const {
    const Writing aspect = of(slot, property.aspect);
    if (!property.key) return aspect;
    const Writing own = of_key(editor_.state().ids[slot], property, of(slot, Aspect::existence), aspect);
    const auto part = animated_as(property);
    const Revision animated = part ? index_.animated[raw(*part)][slot] : Revision{};
    return animated > own.revision ? Writing{animated, animated} : own;
}

Writing Provenance::of_key(NodeId node, const Property& property, Writing birth, Writing aspect) const {
    if (aspect.origin <= birth.origin) return birth;
    // An older note is from an earlier life of the node, which a restore has ended.
    if (const Amendment* note = find_key(key_of(node, property)); note && note->stamp > birth.origin) {
        return {std::max(note->stamp, birth.revision), note->meant};
    }
    if (key_horizon_ <= birth.origin) return birth;
    const Revision latest = std::min(aspect.origin, key_horizon_);
    return {std::max(latest, birth.revision), latest, false};
}

const Provenance::Amendment* Provenance::find_key(const PropertyKey& key) const {
    for (const Keys* keys : {&young_keys_, &old_keys_}) {
        if (const auto found = keys->find(key); found != keys->end()) return &found->second;
    }
    return nullptr;
}

void Provenance::put_key(const PropertyKey& key, Amendment note) {
    young_keys_[key] = note;
    if (young_keys_.size() < limits::remembered_keys) return;
    old_keys_ = std::exchange(young_keys_, {});
    key_horizon_ = std::exchange(old_keys_end_, editor_.revision());
}

void Provenance::note_key(NodeId node, const Property& property) {
    put_key(key_of(node, property), {editor_.revision(), editor_.revision()});
}

void Provenance::note_place(Slot slot, bool same_parent) {
    if (same_parent) {
        const Revision parent_written = stamp(slot, Aspect::parent);
        reorders_.reserve(editor_.state().ids.capacity());
        reorders_.edit(slot) = {editor_.revision(), parent_written};
    } else if (amended(reorders_, slot, editor_.revision())) {
        // The batches of one tick share a revision.
        reorders_.edit(slot) = {};
    }
}

void Provenance::give_back(Slot slot, const Property& property, Revision origin) {
    const Revision written = of(slot, property).revision;
    if (property.key) return put_key(key_of(editor_.state().ids[slot], property), {written, origin});
    auto& column = given_back_[raw(property.aspect)];
    column.reserve(editor_.state().ids.capacity());
    column.edit(slot) = {written, origin};
    any_given_back_ = true;
}

void Provenance::sign(Revision revision, const Author& author) {
    if (!authors_.empty() && raw(authors_.back().last) + 1 == raw(revision) && authors_.back().author == author) {
        authors_.back().last = revision;
        return;
    }
    authors_.push_back({revision, revision, author});
    if (authors_.size() <= limits::remembered_authors) return;
    author_horizon_ = authors_.front().last;
    authors_.pop_front();
}

const Author* Provenance::author_of(Revision revision) const {
    const auto run = std::ranges::lower_bound(authors_, revision, {}, &Run::last);
    return run != authors_.end() && run->first <= revision ? &run->author : nullptr;
}

bool Provenance::was_tick(Revision revision) const {
    return revision > std::max(loaded_, author_horizon_) && author_of(revision) == nullptr;
}

Obstacle Provenance::obstacle(Slot slot, const Property& property, Revision revision) const {
    const Author* author = author_of(revision);
    return {editor_.state().ids[slot], name_of(property), value_of(editor_.state(), slot, property),
            author ? author->user : "", revision};
}

Obstacle Provenance::obstacle_of_dead(NodeId node, Revision since) const {
    const auto& departures = index_.departures;
    for (auto entry = departures.rbegin(); entry != departures.rend() && entry->revision > since; ++entry) {
        if (entry->node != node) continue;
        const Author* author = author_of(entry->revision);
        return {.node = node, .user = author ? author->user : "", .revision = entry->revision};
    }
    return {.node = node};
}

}  // namespace diorama::server
